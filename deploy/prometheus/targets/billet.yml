# Each process's --ops-listen. A billet serve has the role serve.
- labels: {role: redirector}
  targets: ["redirector-1:8082", "redirector-2:8082"]
- labels: {role: creator}
  targets: ["creator-1:8082", "creator-2:8082"]
- labels: {role: ticket}
  targets: ["ticket-1:8082", "ticket-2:8082"]
