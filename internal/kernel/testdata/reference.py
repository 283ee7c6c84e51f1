"""Writes reference.txt: correctly rounded values of functions, by mpmath. Usage: reference.py [samples]"""

import math
import random
import sys

from mpmath import cos, erf, loggamma, mp, mpf, pi, sin

mp.prec = 200
random.seed(1)
uniform = random.uniform


def show(name, f, x, y=0.0):
    print(name, repr(x), repr(y), repr(float(f(mpf(x), mpf(y)))))


def binade(lo, hi):
    return math.ldexp(uniform(1, 2), random.randint(lo, hi))


def near(x):
    return x + uniform(-0.5, 0.5) * 2.0 ** -random.randint(0, 52)


def trigonometric(x):
    show("Sin", lambda x, _: sin(x), x)
    show("Cos", lambda x, _: cos(x), x)


trigonometric(math.ldexp(6381956970095103, 797))  # extremely near a multiple of π/2
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 30):
    for x in uniform(-7, 7), binade(0, 34), -binade(30, 1023), float(int(binade(0, 50)) * pi / 2):
        trigonometric(x)
    for x in uniform(-1, 1), uniform(1, 6.5), near(1), binade(-1074, 0):
        show("Erf", lambda x, _: erf(x), x)
    for x in uniform(0, 1), uniform(1, 3), uniform(3, 12), near(1), near(2), binade(-1074, 0), binade(0, 1010), uniform(-2, 0), uniform(-30, -2), -binade(5, 40):
        show("Lgamma", lambda x, _: loggamma(x).real, x)
    powers = [(uniform(0, 10), uniform(-10, 10)), (uniform(-10, 0), float(random.randint(-200, 200)))]
    for x in uniform(0.6, 1.5), near(1), binade(-1074, 1023):
        powers.append((x, uniform(-745, 710) / (math.log(x) or 1)))
    for x, y in powers:
        show("Pow", lambda x, y: x**y, x, y)
