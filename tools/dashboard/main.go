// Dashboard prints Billet's Grafana dashboard as JSON. The panels are listed in
// panels.go, and "make generate" writes the result to deploy/grafana.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

func main() {
	text, err := render()
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dashboard:", err)
		os.Exit(1)
	}
}

// render returns the dashboard's JSON.
func render() ([]byte, error) {
	//nolint:staticcheck // The SDK prefers its second schema, which older Grafanas cannot read.
	builder := dashboard.NewDashboardBuilder("Billet").Uid("billet").Tags([]string{"billet"}).
		Refresh("30s").Time("now-3h", "now").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Prometheus").Type("prometheus"))
	var id uint32 // rows and panels share one sequence of ids
	for _, row := range rows() {
		id++
		builder.WithRow(dashboard.NewRowBuilder(row.title).Id(id))
		for _, panel := range row.panels {
			id++
			builder.WithPanel(panel.chart(id))
		}
	}
	built, err := builder.Build()
	if err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(built, "", "  ")
	return append(text, '\n'), err
}

// chart returns the panel as a time series chart, a third of the page wide.
func (p panel) chart(id uint32) *timeseries.PanelBuilder {
	source := common.DataSourceRef{Type: cog.ToPtr("prometheus"), Uid: cog.ToPtr("${datasource}")}
	tooltip := common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending)
	legend := common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)
	chart := timeseries.NewPanelBuilder().Id(id).Title(p.title).Description(p.help).Unit(p.unit).Min(0).
		Span(8).Height(7).Datasource(source).LineWidth(1).FillOpacity(8).Tooltip(tooltip).Legend(legend)
	for i, line := range p.lines {
		refID := string(rune('A' + i)) // Grafana names a panel's queries A, B, C and so on
		// With traces on, a latency's chart has dots that lead to them.
		isLatency := strings.HasPrefix(line.query, "histogram_quantile")
		chart.WithTarget(prometheus.NewDataqueryBuilder().RefId(refID).Expr(line.query).LegendFormat(line.legend).Exemplar(isLatency))
	}
	return chart
}
