package githubtest

import (
	"net/http"
	"strconv"
	"time"
)

// Fault answers one request in place of the server, whose own answer proceed gives.
type Fault func(s *Server, header http.Header, proceed func() (int, any)) (status int, answer any)

// Inject has the next requests of a method meet faults, one each.
func (s *Server) Inject(method string, faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[method] = append(s.faults[method], faults...)
}

// Now is the time by the server's clock.
func (s *Server) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

// Advance moves the clock.
func (s *Server) Advance(duration time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = s.now.Add(duration)
}

// PrimaryLimit refuses a request because the hour's allowance is spent.
func PrimaryLimit(lasting time.Duration) Fault {
	return func(s *Server, header http.Header, _ func() (int, any)) (int, any) {
		return LastOfAllowance(lasting)(s, header, func() (int, any) { return http.StatusForbidden, problem("API rate limit exceeded") })
	}
}

// LastOfAllowance serves a request, and says that no more are allowed for a time.
func LastOfAllowance(lasting time.Duration) Fault {
	return func(s *Server, header http.Header, proceed func() (int, any)) (int, any) {
		s.blockedUntil = s.now.Add(lasting)
		header.Set("X-Ratelimit-Remaining", "0")
		header.Set("X-Ratelimit-Reset", strconv.FormatInt(s.blockedUntil.Unix(), 10))
		return proceed()
	}
}

// SecondaryLimit refuses a request with status 403 or 429. With 0 seconds it does not say how long, which means a minute.
func SecondaryLimit(status, seconds int) Fault {
	return func(s *Server, header http.Header, _ func() (int, any)) (int, any) {
		s.blockedUntil = s.now.Add(time.Minute)
		if seconds > 0 {
			s.blockedUntil = s.now.Add(time.Duration(seconds) * time.Second)
			header.Set("Retry-After", strconv.Itoa(seconds))
		}
		return status, problem("You have exceeded a secondary rate limit")
	}
}

// LostAnswer carries a request out, and reports a failure.
func LostAnswer(_ *Server, _ http.Header, proceed func() (int, any)) (int, any) {
	proceed()
	return http.StatusBadGateway, nil
}

// AllDeleted removes the comments just before a request is served.
func AllDeleted(s *Server, _ http.Header, proceed func() (int, any)) (int, any) {
	s.comments = nil
	return proceed()
}
