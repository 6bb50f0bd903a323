// Package version names this build.
package version

// Version is printed by --version and stored in every file written. Release
// builds set it with -ldflags -X.
var Version = "0.1.0"
