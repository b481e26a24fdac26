// Package dashboard tests the web dashboard in headless Chromium.
package dashboard
