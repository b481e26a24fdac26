package cli

const edition = "slim"
