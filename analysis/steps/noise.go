package steps

import "math"

const (
	// farthest is the distance, in ticks, beyond which all points are equally unlikely.
	farthest = 16 * ticksPerSigma
	// A point further than this from its level is an outlier.
	outlierTicks = 2.5 * ticksPerSigma
	// Each residual is smoothed over a width that grows with its size, because the tails have few.
	leastSmoothing  = 0.3 * ticksPerSigma
	smoothingGrowth = 0.15
	// olderEchoShare is the share of echoes that skip a point.
	olderEchoShare = 0.3
	// What is assumed of the noise weighs as much as so many points of the series.
	assumedPoints = 15
	// leastDensity caps what one wild point can prove.
	leastDensity = 0.0003
)

var usualEchoChance = [2]float64{0.15, 0.35}

// noise says how likely a point is, given its level and the points before it. It is either a fresh draw around the
// level, or an echo of one of the last two points. An echo says nothing of the level, so a bad spell of five points
// is far less evidence than five bad points apart.
type noise struct {
	// density is that of a fresh draw, from -farthest to farthest.
	density [2*farthest + 1]float64
	// echoes holds each point's density as an echo.
	echoes []float64
	// echoChance is the chance of an echo after an ordinary point, and after an outlier.
	echoChance [2]float64
}

func learnNoise(g grid) *noise {
	n := &noise{echoes: make([]float64, len(g.points))}
	n.learnDensity(g.residuals)
	for i := 1; i < len(g.points); i++ {
		last, beforeLast := g.points[i]-g.points[i-1], g.points[i]-g.points[max(0, i-2)]
		n.echoes[i] = (1-olderEchoShare)*longTailed(last) + olderEchoShare*longTailed(beforeLast) + leastDensity
	}
	n.learnEchoChance(g.residuals)
	return n
}

// learnDensity makes a kernel density estimate.
func (n *noise) learnDensity(residuals []int) {
	var counts [len(n.density)]float64
	for _, residual := range residuals {
		if abs(residual) <= farthest {
			counts[residual+farthest]++
		}
	}
	for centre, count := range counts {
		if count == 0 {
			continue
		}
		width := leastSmoothing + smoothingGrowth*float64(abs(centre-farthest))
		for i := max(0, centre-int(4*width)); i <= min(2*farthest, centre+int(4*width)); i++ {
			z := float64(i-centre) / width
			n.density[i] += count * math.Exp(-z*z/2) / (width * math.Sqrt(2*math.Pi))
		}
	}
	for i, seen := range n.density {
		n.density[i] = (seen+assumedPoints*longTailed(i-farthest))/float64(len(residuals)+assumedPoints) + leastDensity
	}
}

// learnEchoChance does a few rounds of expectation-maximisation.
func (n *noise) learnEchoChance(residuals []int) {
	n.echoChance = usualEchoChance
	for range 5 {
		var echoes, points [2]float64
		for i := 1; i < len(residuals); i++ {
			kind := kindOf(residuals[i-1])
			echoes[kind] += n.echoChance[kind] * n.echoes[i] / n.likelihood(i, residuals[i], residuals[i-1])
			points[kind]++
		}
		for kind, usual := range usualEchoChance {
			n.echoChance[kind] = (echoes[kind] + assumedPoints*usual) / (points[kind] + assumedPoints)
		}
	}
}

// likelihood is that of point i, given how far it and the point before lie from the level.
func (n *noise) likelihood(i, residual, lastResidual int) float64 {
	chance := n.echoChance[kindOf(lastResidual)]
	return (1-chance)*n.fresh(residual) + chance*n.echoes[i]
}

func (n *noise) fresh(residual int) float64 {
	if abs(residual) > farthest {
		return leastDensity
	}
	return n.density[residual+farthest]
}

func kindOf(residual int) int {
	if abs(residual) > outlierTicks {
		return 1
	}
	return 0
}

// longTailed is the density of Student's t with three degrees of freedom, on the grid.
func longTailed(ticks int) float64 {
	z := float64(ticks) / ticksPerSigma
	return 6 * math.Sqrt(3) / (math.Pi * (3 + z*z) * (3 + z*z)) / ticksPerSigma
}

func abs(x int) int { return max(x, -x) }
