package api

import "time"

// SessionHeader carries a session's Key. The rest of its secret is in a cookie.
const SessionHeader = "X-Kfarm-Session"

// Session is a browser that has signed in.
type Session struct {
	Key       string    `json:"key" doc:"To be sent as X-Kfarm-Session, together with the cookie."`
	Role      Role      `json:"role"`
	Name      string    `json:"name" doc:"The token's name."`
	ExpiresAt time.Time `json:"expires_at"`
}

// DashboardAnswer is the rows of one of the dashboard's queries.
type DashboardAnswer struct {
	QueryResult
	SQL string `json:"sql" doc:"A statement that gives the same rows, with the values written in."`
}
