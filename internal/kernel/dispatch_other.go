package kernel

func exp(dst, a []float64) {
	expGo(dst, a)
}

func expm1(dst, a []float64) {
	expm1Go(dst, a)
}

func tanh(dst, a []float64) {
	tanhGo(dst, a)
}

func sigmoid(dst, a []float64) {
	sigmoidGo(dst, a)
}

func softplus(dst, a []float64) {
	softplusGo(dst, a)
}

func log(dst, a []float64) {
	logGo(dst, a)
}

func log1p(dst, a []float64) {
	log1pGo(dst, a)
}

func fill(dst []float64, v float64) {
	fillGo(dst, v)
}

func affine(dst, a []float64, alpha, beta float64) {
	affineGo(dst, a, alpha, beta)
}

func linear(dst, a, b []float64, alpha, beta float64) {
	linearGo(dst, a, b, alpha, beta)
}

func add(dst, a, b []float64) {
	addGo(dst, a, b)
}

func sub(dst, a, b []float64) {
	subGo(dst, a, b)
}

func mul(dst, a, b []float64) {
	mulGo(dst, a, b)
}

func product(dst, a, b []float64, alpha, beta float64) {
	productGo(dst, a, b, alpha, beta)
}

func productAdd(dst, a, b, c []float64, alpha, beta float64) {
	productAddGo(dst, a, b, c, alpha, beta)
}

func div(dst, a, b []float64) {
	divGo(dst, a, b)
}

func maximum(dst, a, b []float64) {
	maximumGo(dst, a, b)
}

func minimum(dst, a, b []float64) {
	minimumGo(dst, a, b)
}

func less(dst, a, b []float64) {
	lessGo(dst, a, b)
}

func where(dst, cond, a, b []float64) {
	whereGo(dst, cond, a, b)
}

func abs(dst, a []float64) {
	absGo(dst, a)
}

func sign(dst, a []float64) {
	signGo(dst, a)
}

func sqrt(dst, a []float64) {
	sqrtGo(dst, a)
}

func sum(a []float64) float64 {
	return sumGo(a)
}

func dot(a, b []float64) float64 {
	return dotGo(a, b)
}

func sumOfZeroed(a []float64) float64 {
	return sumOfZeroedGo(a)
}

func gemm(m, n, k int, alpha float64, a []float64, aDown, aAcross int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	gemmGo(m, n, k, alpha, a, aDown, aAcross, b, ldb, beta, c, ldc)
}

func gemmDots(m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	gemmDotsGo(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
}

func rows(dst []float64, n int, a, b, c *Operand, alpha, beta float64) {
	rowsGo(dst, n, a, b, c, alpha, beta)
}

func rowsDot(dst []float64, n int, a, b *Operand, alpha, beta float64) {
	rowsDotGo(dst, n, a, b, alpha, beta)
}

func laneDots(dst []float64, n int, a, b *Operand, alpha float64) {
	laneDotsGo(dst, n, a, b, alpha)
}

func transpose(dst []float64, ldd int, src []float64, lds int, rows, cols int) {
	transposeGo(dst, ldd, src, lds, rows, cols)
}
