package mask

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

const (
	password = `p@ss w/rd+"0123"&more`
	token    = "kfarm_ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func TestText(t *testing.T) {
	m := New(password, "hunter2", "first line of a key\n                  second\nok\n", "")
	asJSON, err := json.Marshal(password)
	require.NoError(t, err)
	for text, want := range map[string]string{
		"a " + password + " b hunter2.":         "a *** b ***.",
		password + password:                     "***",
		"?p=" + url.QueryEscape(password):       "?p=***",
		string(asJSON):                          `"***"`,
		"> first line of a key\r\n> second\r\n": "> ***\r\n> ***\r\n",
		"cut: " + password[:13]:                 "cut: ***",
		"cut: " + password[:5] + "…":            "cut: ***",
		`"cut: hunter" is no number`:            `"cut: *** is no number`,
		"HUNTER2":                               "***",
		"Bearer " + token + "\n":                "Bearer ***\n",
	} {
		require.Equal(t, want, m.Text(text))
	}
	const innocent = "ok\n                  kfarm_reader_x 0123 hunter é"
	require.Equal(t, innocent, m.Text(innocent))
}

func TestBase64AtEveryAlignment(t *testing.T) {
	for _, value := range []string{"hunter2", password, token} {
		m := New("hunter2", password)
		for _, before := range []string{"", "u", "u:"} {
			masked := m.Text(base64.StdEncoding.EncodeToString([]byte(before + value + "\n")))
			require.Regexp(t, `^.{0,3}\*\*\*.{0,4}$`, masked, before+value)
		}
	}
	long := strings.Repeat("0123456789", 6)
	encoded := base64.StdEncoding.EncodeToString([]byte(long))
	require.Equal(t, "***\n", New(long).Text(encoded[:76]+"\n"+encoded[76:]+"\n"))
}

func TestFields(t *testing.T) {
	resultWith := func(text string) job.Result {
		return job.Result{
			Status: job.Incorrect, Reason: "saw " + text, Conditions: job.Conditions{Notes: map[string]string{text: text}},
			Parts: []job.Part{{Name: "b/" + text, Metrics: map[string]float64{text: 1}, Units: map[string]job.Unit{text: {Unit: text}}}},
			Base:  &job.Result{Reason: text},
		}
	}
	result := resultWith(password)
	New(password, string(job.Incorrect)).Fields(&result)
	require.Equal(t, resultWith(Mark), result)
}
