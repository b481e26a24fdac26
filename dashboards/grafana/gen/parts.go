package main

import (
	"regexp"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// A dashboard is 24 columns wide.
const full, half = 24, 12

const tag = "kernelfarm"

var datasource = common.DataSourceRef{Type: new("grafana-postgresql-datasource"), Uid: new("kernelfarm")}

var variableName = regexp.MustCompile(`@([a-z]+)`)

// expand makes each @name a variable that Grafana quotes. Left to itself, it pastes a single value into the SQL as it is.
func expand(sql string) string {
	return variableName.ReplaceAllString(strings.Join(strings.Fields(sql), " "), "$${$1:sqlstring}")
}

// query is a target for the Postgres data source, which the SDK has no type for.
type query struct{ format, sql string }

func (q query) Build() (variants.Dataquery, error) {
	return variants.UnknownDataquery{"refId": "A", "editorMode": "code", "rawQuery": true, "format": q.format, "rawSql": expand(q.sql)}, nil
}

// page is in Grafana's classic format. The library prefers a newer one, which older Grafanas cannot load.
type page = dashboard.DashboardBuilder //nolint:staticcheck // See above.

var newPage = dashboard.NewDashboardBuilder //nolint:staticcheck // See page.

func newDashboard(name, title string) *page {
	return newPage(title).Uid(tag+"-"+name).Tags([]string{tag}).Time("now-90d", "now").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder(tag).Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{tag}).KeepTime(true))
}

// choice is a variable that takes one of a query's values.
func choice(name, sql string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Datasource(datasource).Query(dashboard.StringOrMap{String: new(expand(sql))}).
		Refresh(dashboard.VariableRefreshOnDashboardLoad).AllowCustomValue(false)
}

// choices is a variable that takes several, at first all.
func choices(name, sql string) *dashboard.QueryVariableBuilder {
	all := func(text string) dashboard.StringOrArrayOfString {
		return dashboard.StringOrArrayOfString{String: &text}
	}
	return choice(name, sql).Multi(true).IncludeAll(true).Current(dashboard.VariableOption{Text: all("All"), Value: all("$__all")})
}

// marks draws a line on each chart for each row of time and text.
func marks(name, color, sql string) *dashboard.AnnotationQueryBuilder {
	return dashboard.NewAnnotationQueryBuilder().Name(name).Datasource(datasource).Enable(true).IconColor(color).Target(query{"table", sql})
}

// chart draws a line for each metric in rows of time, metric and value.
func chart(title, unit string, width uint32, sql string) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Unit(unit).Span(width).Height(9).Datasource(datasource).
		WithTarget(query{"time_series", sql}).SpanNulls(common.BoolOrFloat64{Bool: new(true)}).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending)).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
}

func list(title string, width uint32, sql string) *table.PanelBuilder {
	return table.NewPanelBuilder().Title(title).Span(width).Height(9).Datasource(datasource).WithTarget(query{"table", sql})
}
