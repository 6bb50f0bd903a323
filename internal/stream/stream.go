// Package stream derives every random stream from a seed, a purpose and an
// index. Streams of different purposes never coincide, so a validation sample
// is never a training sample, and no result depends on scheduling.
package stream

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Purposes shared between packages. Others name their own.
const (
	Train    = "train"
	Validate = "validate"
)

// New returns the stream for item index of a purpose.
func New(seed uint64, purpose string, index int) *rand.Rand {
	key := binary.LittleEndian.AppendUint64(make([]byte, 0, 48), seed)
	key = binary.LittleEndian.AppendUint64(key, uint64(index))
	sum := sha256.Sum256(append(key, purpose...))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])))
}
