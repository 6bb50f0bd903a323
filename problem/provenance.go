package problem

// Input identifies a file that a result was made from.
type Input struct {
	Name string `json:"name"` // without its folder
	// A file has one hash: SHA-256 or, if it is so large that this would take
	// longer than the work on it, XXH128.
	SHA256 string `json:"sha256,omitempty"`
	XXH128 string `json:"xxh128,omitempty"`
}

// Hash returns the file's hash after the name of its kind.
func (in Input) Hash() string {
	if in.XXH128 != "" {
		return "XXH128 " + in.XXH128
	}
	return "SHA-256 " + in.SHA256
}

// Span is a stretch of a recording, and why it was dropped if it was.
type Span struct {
	Source  string  `json:"source,omitempty"` // an [Input]'s name
	From    float64 `json:"from"`             // s on the recording's clock
	To      float64 `json:"to"`
	Dropped string  `json:"dropped,omitempty"` // the reason; empty for a part that was used
}
