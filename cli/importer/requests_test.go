package importer

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestOnlyTheLastRequestOfALargeImportEndsIt(t *testing.T) {
	requests := func(seconds float64) []api.Import {
		file, origin := File{}, &formats.Origin{}
		for i := range importBatchResults + 1 {
			file.Measurements = append(file.Measurements, formats.Measurement{Name: fmt.Sprint(i), Status: job.OK, Seconds: &seconds, Origin: origin})
		}
		filing := Filing{Series: api.Import{Backend: "cpu"}, Origin: formats.Origin{Machine: "m"}}
		requests, err := filing.Requests(t.Context(), []File{file})
		require.NoError(t, err)
		return requests
	}
	first := requests(1)
	require.Len(t, first, 2)
	require.Equal(t, []bool{true, false}, []bool{first[0].More, first[1].More})
	require.Equal(t, []int{importBatchResults, 1}, []int{len(first[0].Runs[0].Results), len(first[1].Runs[0].Results)})
	require.Equal(t, first[0].ID, requests(1)[1].ID)
	require.NotEqual(t, first[0].ID, requests(2)[0].ID)
}
