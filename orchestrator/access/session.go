package access

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// A session's secret has two halves, and neither works alone. The one in a cookie is out of reach of scripts. The one
// that the page sends in a header is out of reach of other sites, and of other ports of the host, which do get the cookie.

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 7 * 24 * time.Hour

// AdmitRequest is Admit for a request with a token or, from a browser, a session.
func (g *Guard) AdmitRequest(r *http.Request, needed api.Role) (api.Token, error) {
	if !hasSession(r) {
		return g.Admit(r.Context(), r.Header.Get("Authorization"), needed)
	}
	token, err := SessionToken(r.Context(), g.DB, g.sessionSecret(r))
	switch {
	case errors.Is(err, db.ErrNotFound):
		return token, Refusal{http.StatusUnauthorized, "the session has ended, or its token has expired or been revoked"}
	case err != nil:
		return token, err
	}
	return token, g.permit(token, needed)
}

// SignIn starts a session for the token that r was admitted with.
func (g *Guard) SignIn(w http.ResponseWriter, r *http.Request, token api.Token) (api.Session, error) {
	if hasSession(r) {
		return api.Session{}, Refusal{http.StatusForbidden, "signing in needs a token: a session cannot renew itself"}
	}
	session := api.Session{Key: rand.Text(), Role: token.Role, Name: token.Name, ExpiresAt: time.Now().Add(SessionLifetime).UTC()}
	if token.ExpiresAt != nil && token.ExpiresAt.Before(session.ExpiresAt) {
		session.ExpiresAt = *token.ExpiresAt
	}
	cookie := g.cookie(r)
	cookie.Value, cookie.MaxAge = rand.Text(), int(SessionLifetime.Seconds())
	if err := StartSession(r.Context(), g.DB, joinHalves(cookie.Value, session.Key), token.ID, session.ExpiresAt); err != nil {
		return api.Session{}, err
	}
	http.SetCookie(w, cookie)
	return session, nil
}

// SignOut ends r's session.
func (g *Guard) SignOut(w http.ResponseWriter, r *http.Request) error {
	if err := EndSession(r.Context(), g.DB, g.sessionSecret(r)); err != nil {
		return err
	}
	cookie := g.cookie(r)
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
	return nil
}

func hasSession(r *http.Request) bool {
	return r.Header.Get("Authorization") == "" && r.Header.Get(api.SessionHeader) != ""
}

func (g *Guard) sessionSecret(r *http.Request) string {
	cookie, err := r.Cookie(g.cookie(r).Name)
	if err != nil {
		return ""
	}
	return joinHalves(cookie.Value, r.Header.Get(api.SessionHeader))
}

// joinHalves uses a separator that no cookie can hold.
func joinHalves(cookie, key string) string { return cookie + ";" + key }

func (g *Guard) cookie(r *http.Request) *http.Cookie {
	return &http.Cookie{
		// Farms on two ports of one host share the browser's cookies.
		Name: "kfarm-" + g.DB.FarmID,
		Path: api.Prefix, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		// Origin is what the browser sees, so it shows a proxy's TLS too. Safari drops a Secure cookie on plain loopback.
		Secure: !strings.HasPrefix(r.Header.Get("Origin"), "http://"),
	}
}
