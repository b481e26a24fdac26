package api

import (
	"encoding/json"
	"time"
)

// Role is what a token may do.
type Role string

// Read, CI and Admin each include the one before. Enroll and Worker stand apart.
const (
	RoleRead   Role = "read"
	RoleCI     Role = "ci"
	RoleAdmin  Role = "admin"
	RoleEnroll Role = "enroll"
	RoleWorker Role = "worker"
)

// Allows reports whether a token of role r may use a route that needs the other role.
func (r Role) Allows(needed Role) bool {
	switch r {
	case RoleAdmin:
		// A worker's routes act on the token's machine, and an admin has none.
		return needed != RoleWorker
	case RoleCI:
		return needed == RoleCI || needed == RoleRead
	default:
		return r == needed
	}
}

// TokenRequest asks for a new token.
type TokenRequest struct {
	Role      Role       `json:"role" enum:"read,ci,enroll,admin"`
	Name      string     `json:"name,omitempty" maxLength:"200" doc:"What the token is for."`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`

	OnlyProjects []string `json:"only_projects,omitempty" minItems:"1" maxItems:"100" doc:"For a ci token: the projects that it may start jobs for. The default is all."`
}

// Token describes a token. Only a new one has its Secret.
type Token struct {
	ID        int64      `json:"id"`
	Role      Role       `json:"role"`
	Name      string     `json:"name"`
	MachineID string     `json:"machine_id,omitempty"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	RevokedAt *time.Time `json:"revoked_at,omitempty"`
	// OnlyProjects is nil for a token that may start jobs for any project.
	OnlyProjects []string `json:"only_projects,omitempty"`
	Secret       string   `json:"token,omitempty" db:"-"`
}

// Query is one read-only SQL statement.
type Query struct {
	SQL string `json:"sql" minLength:"1" maxLength:"100000"`
}

// QueryResult is a statement's rows, each value as JSON.
type QueryResult struct {
	Columns []string            `json:"columns"`
	Rows    [][]json.RawMessage `json:"rows"`
}

// DatabaseURL is the read-only login, for psql or any other client.
type DatabaseURL struct {
	URL string `json:"url"`
}

// Liveness is the answer of /healthz, the one route that needs no token.
type Liveness struct {
	Status string `json:"status"`
	// FarmID lets a worker pick the identity that it has in this farm.
	FarmID string `json:"farm_id"`
}
