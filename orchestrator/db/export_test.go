package db

import "time"

// WithIdleLimit is the same pool, whose transactions Postgres ends sooner.
func (p Pool) WithIdleLimit(limit time.Duration) *Pool {
	p.idleLimit = limit
	return &p
}
