// Package grafana holds provisioning and dashboards for Grafana, and their tests. The module in gen writes the dashboards.
package grafana

//go:generate go run -C gen . ../dashboards
