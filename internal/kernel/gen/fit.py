"""Prints the coefficients in coefficients.go. It needs mpmath."""

from mpmath import cos, erf, erfc, expm1, log, loggamma, lu_solve, matrix, mp, mpf, pi, polyval, sin, sqrt

mp.dps = 100


def fit(f, lo, hi, terms, below=0, weight=lambda x: 1):
    """Fits a polynomial, or a ratio of two, by weighted least squares at Chebyshev nodes.

    A ratio is linearised about the previous denominator (Sanathanan and Koerner's iteration).
    """
    count = 6 * (terms + below)
    xs = [lo + (hi - lo) * (1 + cos(pi * (i + 0.5) / count)) / 2 for i in range(count)]
    ys, bottom = [f(x) for x in xs], [1]
    for _ in range(5 if below else 1):
        ws = [weight(x) / polyval(bottom[::-1], x) for x in xs]
        rows = [[w * x**j for j in range(terms)] + [-w * y * x**j for j in range(1, below + 1)] for x, y, w in zip(xs, ys, ws)]
        c = list(lu_solve(matrix(rows), matrix([w * y for w, y in zip(ws, ys)])))
        top, bottom = c[:terms], [1] + c[terms:]
    error = max(abs(weight(x) * (polyval(top[::-1], x) / polyval(bottom[::-1], x) - y)) for x, y in zip(xs, ys))
    return ([top, bottom] if below else [top]), error


def show(names, fitted):
    polynomials, error = fitted
    for name, p in zip(names.split(), polynomials):
        numbers = [repr(float(c)) + "," for c in p]
        lines = [" ".join(numbers[i : i + 4]) for i in range(0, len(p), 4)]
        print(f"{name} = []float64{{ // error {float(error):.0e}", *lines, "}", sep="\n")


def stirling(z):
    x = 1 / sqrt(z)
    return x * (loggamma(x) - (x - 0.5) * log(x) + x - log(2 * pi) / 2)


def atanh_tail(z):
    t = sqrt(z)
    return (log((2 + t) / (2 - t)) - t - t**3 / 12) / t**5


quarter = (pi / 4 + 1e-5) ** 2
show("sinSeries", fit(lambda z: (sin(sqrt(z)) / sqrt(z) - 1) / z, 0, quarter, 6, weight=lambda z: z))
show("cosSeries", fit(lambda z: (cos(sqrt(z)) - 1) / z, 0, quarter, 7, weight=lambda z: z))
show("erfSeries", fit(lambda z: erf(sqrt(z)) / sqrt(z) - 1, 0, 1, 12))
show("logErfcSeries", fit(lambda t: log(erfc(1 + t)), 0, 5, 17, weight=lambda t: erfc(1 + t) + 1e-15))
show("lgammaAbove lgammaBelow", fit(lambda x: (x - 1) * (x - 2) / loggamma(x) - 1.25 - x / 2, mpf(0.5), 6, 12, 10))
show("stirlingSeries", fit(stirling, 0, mpf(1) / 36, 7, weight=sqrt))
show("atanhSeries", fit(atanh_tail, 0, mpf(0.1178), 7, weight=lambda z: z * z))
show("expSeries", fit(lambda r: (expm1(r) - r) / r**2, mpf(-0.3467), mpf(0.3467), 11, weight=abs))
show("logSeries", fit(lambda z: (log((1 + sqrt(z)) / (1 - sqrt(z))) / sqrt(z) - 2) / z, 0, mpf(0.02945), 7, weight=lambda z: z / 2))
