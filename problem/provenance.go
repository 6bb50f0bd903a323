package problem

// Input identifies a file that a result was made from.
type Input struct {
	Name   string `json:"name"` // without its folder
	SHA256 string `json:"sha256"`
}

// Span is a stretch of a recording, and why it was dropped if it was.
type Span struct {
	Source  string  `json:"source,omitempty"` // an [Input]'s name
	From    float64 `json:"from"`             // s on the recording's clock
	To      float64 `json:"to"`
	Dropped string  `json:"dropped,omitempty"` // the reason; empty for a part that was used
}
