package stats

import "math"

// normalCritical returns the z for which P(|Z| > z) is alpha.
func normalCritical(alpha float64) float64 {
	return math.Sqrt2 * math.Erfcinv(alpha)
}

// studentCritical returns the t for which P(|T| > t) is alpha, with df degrees
// of freedom. It bisects on the angle atan(t/√df), whose range is finite.
func studentCritical(alpha float64, df int) float64 {
	low, high := 0.0, math.Pi/2
	for range 50 {
		if mid := (low + high) / 2; studentWithin(mid, df) < 1-alpha {
			low = mid
		} else {
			high = mid
		}
	}
	return math.Sqrt(float64(df)) * math.Tan(high)
}

// studentWithin returns P(|T| ≤ √df·tan(angle)), which for whole degrees of
// freedom is a finite series in the angle's cosine.
func studentWithin(angle float64, df int) float64 {
	sin, cos := math.Sincos(angle)
	odd := df % 2
	sum, term := 0.0, 1.0
	for k := 2 + odd; k <= df; k += 2 {
		sum += term
		term *= cos * cos * float64(k-1) / float64(k)
	}
	if odd == 1 {
		return 2 / math.Pi * (angle + sin*cos*sum)
	}
	return sin * sum
}

// rankCritical returns the largest k for which the Mann-Whitney statistic of
// samples of m and n is below k with probability at most alpha/2. Zero means
// that the samples are too small to reach alpha.
func rankCritical(alpha float64, m, n int) int {
	// Above this size the counts outgrow a float64's exact integers, and the
	// normal approximation is close.
	const exactLimit = 25
	if m > exactLimit || n > exactLimit {
		pairs := float64(m) * float64(n)
		return max(0, int(pairs/2+0.5-normalCritical(alpha)*math.Sqrt(pairs*float64(m+n+1)/12)))
	}
	// ways[u] counts the orderings with statistic u. These are the coefficients
	// of the product over i of (1 - q^(n+i)) / (1 - q^i).
	ways := make([]float64, m*n+1)
	ways[0] = 1
	total := 1.0
	for i := 1; i <= m; i++ {
		for u := m * n; u >= n+i; u-- {
			ways[u] -= ways[u-n-i]
		}
		for u := i; u <= m*n; u++ {
			ways[u] += ways[u-i]
		}
		total = total * float64(n+i) / float64(i)
	}
	k := 0
	for tail := ways[0]; tail <= total*alpha/2; tail += ways[k] {
		k++
	}
	return k
}
