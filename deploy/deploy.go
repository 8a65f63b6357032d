// Package deploy holds what an operator puts around Billet. The testbed runs
// these same files, so what ships is what is tested.
package deploy

import "embed"

// Files are the configurations of the load balancer, Prometheus and the databases' grants.
//
//go:embed haproxy prometheus grants
var Files embed.FS
