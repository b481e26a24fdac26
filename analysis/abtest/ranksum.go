package abtest

// rankSumInterval bounds the shift between two unpaired samples by the exact
// rank-sum test. Each end is wrong with a chance of at most level.
func rankSumInterval(base, head []float64, level float64) evidence {
	all := differences(base, head)
	e := noEvidence(middle(all))
	if trim, ok := tailLength(rankSumChances(len(base), len(head)), level); ok {
		e.low, e.high = all[trim], all[len(all)-1-trim]
	}
	return e
}

// orderings is the number of ways to interleave n times with k others.
func orderings(n, k int) float64 {
	ways := 1.0
	for i := 1; i <= k; i++ {
		ways = ways * float64(n+i) / float64(i)
	}
	return ways
}

// rankSumChances gives, for each u, the chance that exactly u of the n*k
// differences between two samples of one distribution are negative.
func rankSumChances(n, k int) []float64 {
	// The counts are the coefficients of the product of (1-q^(n+i))/(1-q^i) for i from 1 to k.
	counts := make([]float64, n*k+1)
	counts[0] = 1
	for i := 1; i <= k; i++ {
		for u := len(counts) - 1; u >= n+i; u-- {
			counts[u] -= counts[u-n-i]
		}
		for u := i; u < len(counts); u++ {
			counts[u] += counts[u-i]
		}
	}
	total := orderings(n, k)
	for u := range counts {
		counts[u] /= total
	}
	return counts
}

// tailLength is the largest u for which the chances of 0 to u add up to at most level, if there is one.
func tailLength(chances []float64, level float64) (int, bool) {
	u := -1
	for _, chance := range chances {
		level -= chance
		if level < 0 {
			break
		}
		u++
	}
	return u, u >= 0
}
