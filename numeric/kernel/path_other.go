//go:build !amd64 || purego

package kernel

func mulVec(dst, a, x []float32)                   { mulVecGo(dst, a, x) }
func dot(x, y []float64) float64                   { return dotGo(x, y) }
func axpy(y []float64, alpha float64, x []float64) { axpyGo(y, alpha, x) }
func gram(dst, a [][]float64)                      { gramGo(dst, a) }
func mulAdd[T Float](c, start, a, b *Matrix[T])    { mulAddGo(c, start, a, b) }
func tanh(x []float32)                             { tanhGo(x) }
func tanhSlope(d, h []float32)                     { tanhSlopeGo(d, h) }

func adam(w, mean, square, x, y []float32, rates *[6]float32) { adamGo(w, mean, square, x, y, rates) }
