package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// KeycloakVariable turns on the tests against Keycloak, which takes a minute to start. "make test-sso" sets it.
	KeycloakVariable = "BILLET_TEST_KEYCLOAK"
	keycloakVersion  = "26.5.6"
)

// Keycloak is a real identity provider, with one realm.
type Keycloak struct {
	*Process
	Issuer string
}

// Keycloak starts one. The realm is JSON as Keycloak imports it, and must be named "test".
func (b *Bed) Keycloak(realm string) (*Keycloak, error) {
	download, downloadErr := b.cached("keycloak-"+keycloakVersion, b.fetchKeycloak)
	java, javaErr := b.java17()
	dir, dirErr := b.Folder("keycloak")
	if err := errors.Join(downloadErr, javaErr, dirErr); err != nil {
		return nil, err
	}
	// Keycloak writes into its own folder, so each run unpacks a new one.
	archive := filepath.Join(download, "keycloak-quarkus-dist-"+keycloakVersion+".tar.gz")
	if _, err := b.Output("tar", "--extract", "--file", archive, "--directory", dir, "--strip-components", "1"); err != nil {
		return nil, err
	}
	imports := filepath.Join(dir, "data", "import")
	if err := errors.Join(os.MkdirAll(imports, 0o700), os.WriteFile(filepath.Join(imports, "test-realm.json"), []byte(realm), 0o600)); err != nil {
		return nil, err
	}
	port := b.Port()
	k := &Keycloak{
		Process: b.Process(dir, filepath.Join(dir, "bin", "kc.sh"), "start-dev", "--http-host=127.0.0.1", fmt.Sprint("--http-port=", port), "--import-realm"),
		Issuer:  fmt.Sprintf("http://127.0.0.1:%d/realms/test", port),
	}
	k.Env = []string{"JAVA=" + java}
	if err := k.Launch(); err != nil {
		return nil, err
	}
	return k, k.Await(10*time.Minute, func() error {
		_, err := get(k.Issuer + "/.well-known/openid-configuration")
		return err
	})
}

// fetchKeycloak takes the server from Maven, where its makers publish it.
func (b *Bed) fetchKeycloak(dir string) error {
	mvn, err := Find("mvn")
	if err != nil {
		return err
	}
	_, err = b.Output(mvn, "--batch-mode", "--quiet", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
		"-Dartifact=org.keycloak:keycloak-quarkus-dist:"+keycloakVersion+":tar.gz", "-DoutputDirectory="+dir)
	return err
}
