// Package collector takes traces on loopback as an OpenTelemetry collector does, and decodes them with OTLP's own definitions.
package collector

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Span has its ids in hex, and its own and its process's attributes as texts.
type Span struct {
	Name              string
	Trace, ID, Parent string
	Attributes        map[string]string
	Failed            bool
}

// Collector keeps what it is sent.
type Collector struct {
	*httptest.Server

	mu    sync.Mutex
	spans []Span
	raw   []byte
}

// Start listens until Close.
func Start() *Collector {
	c := new(Collector)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", c.receive)
	c.Server = httptest.NewServer(mux)
	return c
}

// Env has a process send its spans here, without delay.
func (c *Collector) Env() []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.URL, "OTEL_BSP_SCHEDULE_DELAY=50"}
}

// Received returns the spans so far, and all the bytes in which they came.
func (c *Collector) Received() (spans []Span, raw string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans), string(c.raw)
}

func (c *Collector) receive(w http.ResponseWriter, r *http.Request) {
	var request otlp.ExportTraceServiceRequest
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = proto.Unmarshal(body, &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw = append(c.raw, body...)
	for _, process := range request.GetResourceSpans() {
		for _, scope := range process.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.spans = append(c.spans, Span{
					Name: s.GetName(), Trace: hex.EncodeToString(s.GetTraceId()), ID: hex.EncodeToString(s.GetSpanId()), Parent: hex.EncodeToString(s.GetParentSpanId()),
					Attributes: asTexts(slices.Concat(process.GetResource().GetAttributes(), s.GetAttributes())),
					Failed:     s.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR,
				})
			}
		}
	}
}

func asTexts(attributes []*common.KeyValue) map[string]string {
	texts := map[string]string{}
	for _, a := range attributes {
		texts[a.GetKey()] = a.GetValue().GetStringValue()
		if number, isNumber := a.GetValue().GetValue().(*common.AnyValue_IntValue); isNumber {
			texts[a.GetKey()] = fmt.Sprint(number.IntValue)
		}
	}
	return texts
}
