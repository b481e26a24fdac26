package access

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

type browser struct {
	token  api.Token
	cookie *http.Cookie
	key    string
}

func (b browser) request() *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header.Set(api.SessionHeader, b.key)
	if b.cookie != nil {
		r.AddCookie(b.cookie)
	}
	return r
}

func TestSessions(t *testing.T) {
	s, err := db.Open(t.Context(), postgrestest.Start(t).NewDatabase(t))
	require.NoError(t, err)
	defer s.Close()
	guard := Guard{DB: s}
	signInFrom := func(origin string, request api.TokenRequest) browser {
		token, err := CreateToken(t.Context(), s, request)
		require.NoError(t, err)
		r, w := httptest.NewRequest(http.MethodPost, "/", nil), httptest.NewRecorder()
		r.Header.Set("Origin", origin)
		session, err := guard.SignIn(w, r, token)
		require.NoError(t, err)
		return browser{token, w.Result().Cookies()[0], session.Key}
	}
	signIn := func(role api.Role) browser { return signInFrom("https://farm.invalid", api.TokenRequest{Role: role}) }
	status := func(b browser, needed api.Role) int {
		_, err := guard.AdmitRequest(b.request(), needed)
		if refusal, refused := errors.AsType[Refusal](err); refused {
			return refusal.Status
		}
		require.NoError(t, err)
		return http.StatusOK
	}

	t.Run("a session has its token's role", func(t *testing.T) {
		reader := signIn(api.RoleRead)
		require.Equal(t, http.StatusOK, status(reader, api.RoleRead))
		require.Equal(t, http.StatusForbidden, status(reader, api.RoleCI))
		require.Equal(t, http.StatusOK, status(signIn(api.RoleCI), api.RoleCI))
	})

	t.Run("neither half works alone, nor with another session's", func(t *testing.T) {
		b, other := signIn(api.RoleAdmin), signIn(api.RoleAdmin)
		for _, partial := range []browser{{cookie: b.cookie}, {key: b.key}, {cookie: b.cookie, key: other.key}} {
			require.Equal(t, http.StatusUnauthorized, status(partial, api.RoleRead))
		}
	})

	t.Run("the cookie is secure unless the page is plain HTTP", func(t *testing.T) {
		for origin, secure := range map[string]bool{"https://farm.invalid": true, "": true, "http://127.0.0.1:7480": false} {
			b := signInFrom(origin, api.TokenRequest{Role: api.RoleRead})
			require.Equal(t, secure, b.cookie.Secure, origin)
			require.True(t, b.cookie.HttpOnly)
			require.Equal(t, http.SameSiteStrictMode, b.cookie.SameSite)
			require.NotContains(t, b.cookie.Value+b.key, b.token.Secret)
		}
	})

	t.Run("it ends on sign-out, with its token, and in time", func(t *testing.T) {
		out, revoked, old, bystander := signIn(api.RoleRead), signIn(api.RoleRead), signIn(api.RoleRead), signIn(api.RoleRead)
		require.NoError(t, guard.SignOut(httptest.NewRecorder(), out.request()))
		_, err := RevokeToken(t.Context(), s, revoked.token.ID)
		require.NoError(t, err)
		expired := signInFrom("", api.TokenRequest{Role: api.RoleRead, ExpiresAt: new(time.Now().Add(-time.Hour))})
		old.key = "another"
		require.NoError(t, StartSession(t.Context(), s, guard.sessionSecret(old.request()), old.token.ID, time.Now().Add(-time.Hour)))
		for i, b := range []browser{out, revoked, expired, old} {
			require.Equal(t, http.StatusUnauthorized, status(b, api.RoleRead), i)
		}
		require.Equal(t, http.StatusOK, status(bystander, api.RoleRead))
	})

	t.Run("it cannot renew itself", func(t *testing.T) {
		b := signIn(api.RoleRead)
		_, err := guard.SignIn(httptest.NewRecorder(), b.request(), b.token)
		require.ErrorContains(t, err, "cannot renew itself")
	})
}
