package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"billet/test/testbed"
)

// These tests check the files in deploy/ without a container engine. Each tool validates
// its own files, and Billet's parser checks the command lines and variables in them.

const deployments = "../../../deploy/"

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newBed(t *testing.T) *testbed.Bed {
	testbed.NeedServers(t)
	bed := must[*testbed.Bed](t)(testbed.New(t.Context()))
	t.Cleanup(func() { _ = bed.Close() })
	return bed
}

func parse(t *testing.T, args []string, env map[string]string) error {
	known := map[string]bool{}
	_, flags := settings()
	for _, f := range slices.Concat(slices.Collect(maps.Values(flags))...) {
		known[f.Envs[0]] = true
	}
	for name, value := range env {
		if !known[name] {
			return fmt.Errorf("billet reads no variable %s", name)
		}
		t.Setenv(name, value)
	}
	_, err := newParser(io.Discard, io.Discard, func() {}).Parse(args)
	return err
}

func expectParses(t *testing.T, name string, args []string, env map[string]string) {
	t.Run(name, func(t *testing.T) {
		if err := parse(t, args, env); err != nil {
			t.Errorf("billet %s: %v", strings.Join(args, " "), err)
		}
	})
}

func TestAMistakeInADeploymentWouldBeNoticed(t *testing.T) {
	for line, env := range map[string]map[string]string{
		"redirector --drian=3s": nil,
		"creator":               {"BILLET_DRIAN": "3s"},
		"ticket":                {"BILLET_DRAIN": "soon"},
	} {
		t.Run(line, func(t *testing.T) {
			if parse(t, strings.Fields(line), env) == nil {
				t.Errorf("it parsed, with %v", env)
			}
		})
	}
}

func TestTheDockerfileRunsAValidCommandAndNotAsRoot(t *testing.T) {
	text := string(must[[]byte](t)(os.ReadFile("../../../Dockerfile")))
	var command []string
	if err := yaml.Unmarshal([]byte(matchLines(text, `CMD (.*)`)[0]), &command); err != nil {
		t.Fatal(err)
	}
	expectParses(t, "CMD", command, variables(strings.Fields(matchLines(text, `ENV (.*)`)[0])))
	if users := matchLines(text, `USER ([1-9]\d*):`); len(users) != 1 {
		t.Error("Kubernetes needs a numeric user to know that it is not root")
	}
}

// matchLines returns the pattern's group on each line that starts with it.
func matchLines(text, pattern string) (groups []string) {
	for _, match := range regexp.MustCompile("(?m)^"+pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func variables(assignments []string) map[string]string {
	env := map[string]string{}
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		env[name] = value
	}
	return env
}

func TestTheComposeFilesAreValidAndHaveNoDefaultSecret(t *testing.T) {
	bed := newBed(t)
	compose := must[string](t)(bed.Conda("docker-compose=5.5", "docker-compose"))
	for file, want := range map[string]struct {
		billets int
		secrets []string
	}{
		"single.yml":  {1, []string{"ADMIN_TOKEN"}},
		"cluster.yml": {7, []string{"ADMIN_TOKEN", "TICKET_SECRET", "MYSQL_PASSWORD", "GRAFANA_PASSWORD"}},
	} {
		config := func(without string) (string, error) {
			for _, name := range want.secrets {
				t.Setenv(name, "a-secret-that-is-long-enough")
			}
			t.Setenv(without, "")
			return bed.Output(compose, "--env-file", os.DevNull, "--file", deployments+"compose/"+file, "config")
		}
		for _, secret := range want.secrets {
			if _, err := config(secret); err == nil || !strings.Contains(err.Error(), secret) {
				t.Errorf("%s without %s: %v", file, secret, err)
			}
		}
		var project struct {
			Services map[string]struct {
				Image       string
				Command     []string
				Environment map[string]string
				Volumes     []struct{ Type, Source string }
			}
		}
		if err := yaml.Unmarshal([]byte(must[string](t)(config("BASE_URL"))), &project); err != nil {
			t.Fatal(err)
		}
		billets := 0
		for name, service := range project.Services {
			if service.Image == "billet" {
				billets++
				expectParses(t, name, service.Command, service.Environment)
			}
			for _, volume := range service.Volumes {
				if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
					t.Errorf("%s mounts nothing: %v", name, err)
				}
			}
		}
		if billets != want.billets {
			t.Errorf("%s runs billet %d times, want %d", file, billets, want.billets)
		}
	}
}

type (
	manifest struct {
		Kind     string
		Metadata struct{ Name string }
		Data     map[string]string
		Spec     struct {
			Template    pod
			JobTemplate struct{ Spec struct{ Template pod } } `yaml:"jobTemplate"`
		}
	}
	pod struct {
		Spec struct {
			Containers []struct {
				Args  []string
				Env   []struct{ Name, Value string }
				Ready struct {
					HTTPGet struct{ Path string } `yaml:"httpGet"`
				} `yaml:"readinessProbe"`
				Security struct {
					ReadOnly bool `yaml:"readOnlyRootFilesystem"`
				} `yaml:"securityContext"`
			}
		}
	}
)

func TestTheKubernetesManifestsBuild(t *testing.T) {
	bed := newBed(t)
	kustomize := must[string](t)(bed.Conda("kustomize=5.8", "kustomize"))
	overlay := filepath.Join(bed.Dir, "example", "kustomization.yaml")
	withPurge := strings.Replace(string(must[[]byte](t)(os.ReadFile(deployments+"kubernetes/example/kustomization.yaml"))), "# components:", "components:", 1)
	if err := errors.Join(os.CopyFS(bed.Dir, os.DirFS(deployments+"kubernetes")), os.WriteFile(overlay, []byte(withPurge), 0o600)); err != nil {
		t.Fatal(err)
	}
	documents := yaml.NewDecoder(strings.NewReader(must[string](t)(bed.Output(kustomize, "build", filepath.Dir(overlay)))))
	kinds, shared := map[string]int{}, map[string]string{}
	for {
		var m manifest
		if err := documents.Decode(&m); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		kinds[m.Kind]++
		maps.Copy(shared, m.Data) // the ConfigMap comes first
		for _, c := range append(m.Spec.Template.Spec.Containers, m.Spec.JobTemplate.Spec.Template.Spec.Containers...) {
			kinds["container"]++
			env := maps.Clone(shared)
			for _, v := range c.Env {
				env[v.Name] = v.Value
			}
			expectParses(t, m.Metadata.Name, c.Args, env)
			if env["BILLET_BASE_URL"] == "" || !c.Security.ReadOnly || m.Kind == "Deployment" && c.Ready.HTTPGet.Path != "/readyz" {
				t.Errorf("%s lacks its settings, sandbox or probe: %+v", m.Metadata.Name, c)
			}
		}
	}
	want := map[string]int{"ConfigMap": 1, "Deployment": 3, "Service": 3, "PodDisruptionBudget": 3, "HorizontalPodAutoscaler": 1, "Job": 1, "CronJob": 1, "container": 5}
	if !maps.Equal(kinds, want) {
		t.Errorf("got %v, want %v", kinds, want)
	}
}

func TestTheSystemdUnitsAreValidAndSandboxed(t *testing.T) {
	bed := newBed(t)
	if err := os.CopyFS(bed.Dir, os.DirFS(deployments+"systemd")); err != nil {
		t.Fatal(err)
	}
	units := must[[]string](t)(filepath.Glob(filepath.Join(bed.Dir, "*.service")))
	if len(units) != 5 {
		t.Fatalf("got the units %v", units)
	}
	for _, unit := range units {
		text := string(must[[]byte](t)(os.ReadFile(unit)))
		expectParses(t, filepath.Base(unit), strings.Fields(matchLines(text, `ExecStart=/usr/bin/billet (.*)`)[0]), variables(matchLines(text, `Environment=(.*)`)))
		// verify wants the program to be installed.
		if err := os.WriteFile(unit, []byte(strings.ReplaceAll(text, "/usr/bin/billet", "/bin/true")), 0o644); err != nil {
			t.Fatal(err)
		}
		// Its scale of exposure runs from 0 to 100, and a unit with no sandbox gets 96.
		must[string](t)(bed.Output("systemd-analyze", "security", "--offline=true", "--threshold=20", unit))
	}
	// An unknown setting is only a warning.
	said := must[string](t)(bed.Output("systemd-analyze", append([]string{"verify", "--man=false", filepath.Join(bed.Dir, "billet-purge.timer")}, units...)...))
	if strings.Contains(said, "billet") {
		t.Error(said)
	}
}
