// Package offpolicy learns linear-quadratic controllers from recorded data by
// least squares: [ADDHP], [QLearn] and [IRL]. One pass leaves statistics of a
// fixed size, and all iteration runs on those.
//
// Notation: s is the vector of terms that the law acts on, z = [s; u], s⁺ is the
// next s, and u = -Ks.
package offpolicy
