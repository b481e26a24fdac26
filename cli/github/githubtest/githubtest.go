// Package githubtest stands in for the part of GitHub's REST API that kfarm uses, with its paging and its limits.
package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

// What the stand-in knows: one repository with one pull request, a workflow's token and a person's.
const (
	Repository    = "acme/kernels"
	PullRequest   = 7
	WorkflowToken = "workflow-token"
	WorkflowLogin = "github-actions[bot]"
	PersonToken   = "person-token"
	PersonLogin   = "ada"
	// AppToken is like WorkflowToken, but writes as AppLogin.
	AppToken = "app-token"
	AppLogin = "bench[bot]"
	// ReadToken is what a fork's pull request gets.
	ReadToken = "read-token"
)

var logins = map[string]string{WorkflowToken: WorkflowLogin, ReadToken: WorkflowLogin, PersonToken: PersonLogin, AppToken: AppLogin}

// Comment is a comment on the pull request.
type Comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User User   `json:"user"`
}

// User is an account.
type User struct {
	Login string `json:"login"`
}

// Status is a commit's status.
type Status struct {
	Commit                      string
	State, Context, Description string
	URL                         string `json:"target_url"`
}

// Server is a GitHub on loopback. Its clock moves only with Advance.
type Server struct {
	URL string
	t   testing.TB

	mu       sync.Mutex
	now      time.Time
	comments []Comment
	statuses []Status
	faults   map[string][]Fault
	// blockedUntil is when the last rate limit ends. An earlier request fails the test.
	blockedUntil time.Time
}

// Start starts a server, which ends with the test.
func Start(t testing.TB) *Server {
	s := &Server{t: t, now: time.Unix(1e9, 0), faults: map[string][]Fault{}}
	mux := http.NewServeMux()
	issues := "/repos/" + Repository + "/issues/"
	for pattern, handle := range map[string]handler{
		"GET /user": s.user,
		fmt.Sprint("GET ", issues, PullRequest, "/comments"):  s.listComments,
		"GET /repositories/1/issues/comments":                 s.listComments,
		fmt.Sprint("POST ", issues, PullRequest, "/comments"): s.writeComment,
		"PATCH " + issues + "comments/{id}":                   s.writeComment,
		"POST /repos/" + Repository + "/statuses/{commit}":    s.addStatus,
	} {
		mux.HandleFunc(pattern, s.serve(handle))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

type handler func(header http.Header, r *http.Request, login string) (status int, answer any)

func problem(message string) any { return map[string]string{"message": message} }

func invalid(message string) (int, any) {
	return http.StatusUnprocessableEntity, map[string]any{"message": "Validation Failed", "errors": []any{problem(message)}}
}

func (s *Server) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		status, answer := s.answer(w.Header(), r, handle)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (s *Server) answer(header http.Header, r *http.Request, handle handler) (int, any) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case s.now.Before(s.blockedUntil):
		s.t.Errorf("%s %s came %s before the end of a rate limit", r.Method, r.URL, s.blockedUntil.Sub(s.now))
		return http.StatusForbidden, problem("API rate limit exceeded")
	case logins[token] == "":
		return http.StatusUnauthorized, problem("Bad credentials")
	case token == ReadToken && r.Method != http.MethodGet:
		return http.StatusForbidden, problem("Resource not accessible by integration")
	}
	proceed := func() (int, any) { return handle(header, r, logins[token]) }
	if faults := s.faults[r.Method]; len(faults) > 0 {
		s.faults[r.Method] = faults[1:]
		return faults[0](s, header, proceed)
	}
	return proceed()
}

func (s *Server) user(_ http.Header, _ *http.Request, login string) (int, any) {
	if strings.HasSuffix(login, "[bot]") {
		return http.StatusForbidden, problem("Resource not accessible by integration")
	}
	return http.StatusOK, User{login}
}

// listComments gives 30 a page, or up to 100 if asked. As on GitHub, the links have a path of their own.
func (s *Server) listComments(header http.Header, r *http.Request, _ string) (int, any) {
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, err := strconv.Atoi(r.FormValue("per_page"))
	if err != nil {
		size = 30
	}
	page, size = max(page, 1), min(size, 100)
	var links []string
	link := func(page int, relation string) {
		links = append(links, fmt.Sprintf(`<%s/repositories/1/issues/comments?per_page=%d&page=%d>; rel="%s"`, s.URL, size, page, relation))
	}
	if page > 1 {
		link(page-1, "prev")
	}
	if last := (len(s.comments) + size - 1) / size; page < last {
		link(page+1, "next")
		link(last, "last")
	}
	header.Set("Link", strings.Join(links, ", "))
	return http.StatusOK, s.comments[min((page-1)*size, len(s.comments)):min(page*size, len(s.comments))]
}

// writeComment lets a token edit anybody's comment, as write access does on GitHub.
func (s *Server) writeComment(_ http.Header, r *http.Request, login string) (int, any) {
	var sent Comment
	if err := json.NewDecoder(r.Body).Decode(&sent); err != nil || sent.Body == "" {
		return invalid("Body cannot be blank")
	}
	if utf8.RuneCountInString(sent.Body) > 65536 {
		return invalid("Body is too long (maximum is 65536 characters)")
	}
	if r.Method == http.MethodPost {
		return http.StatusCreated, s.add(login, sent.Body)
	}
	i := slices.IndexFunc(s.comments, func(c Comment) bool { return strconv.Itoa(c.ID) == r.PathValue("id") })
	if i < 0 {
		return http.StatusNotFound, problem("Not Found")
	}
	s.comments[i].Body = sent.Body
	return http.StatusOK, s.comments[i]
}

func (s *Server) add(login, body string) Comment {
	comment := Comment{len(s.comments) + 1, body, User{login}}
	s.comments = append(s.comments, comment)
	return comment
}

func (s *Server) addStatus(_ http.Header, r *http.Request, _ string) (int, any) {
	status := Status{Commit: r.PathValue("commit")}
	switch err := json.NewDecoder(r.Body).Decode(&status); {
	case err != nil || !slices.Contains([]string{"error", "failure", "pending", "success"}, status.State):
		return invalid("state is not included in the list")
	case utf8.RuneCountInString(status.Description) > 140:
		return invalid("description is too long (maximum is 140 characters)")
	case utf8.RuneCountInString(status.Context) > 255:
		return invalid("context is too long (maximum is 255 characters)")
	case strings.ContainsFunc(status.Context+status.Description, func(r rune) bool { return r > 0xFFFF }):
		return invalid("description doesn't accept 4-byte Unicode")
	}
	s.statuses = append(s.statuses, status)
	return http.StatusCreated, status
}

// AddComment adds somebody's comment.
func (s *Server) AddComment(login, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(login, body)
}

// Comments lists the comments, oldest first.
func (s *Server) Comments() []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.comments)
}

// Statuses lists every status that was posted, oldest first.
func (s *Server) Statuses() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.statuses)
}
