// Package migrations holds the database's schema, in two parts.
//
// Tables change through the numbered goose migrations in this folder. A released one is never edited.
//
// Functions, triggers and views each have their present definition in one file under functions/ or views/, which is
// edited in place; what the first migrations say of them is out of date. These files are applied after the migrations,
// in order of name, so a view's number is above those of the views that it reads. They use CREATE OR REPLACE, which keeps
// grants and the views that users have built on ours, and which lets a view gain columns only at its end. A migration
// drops what is no longer wanted, and calls kfarm.detach_view before it takes a column away from under a view.
package migrations

import "embed"

// Files are the migrations.
//
//go:embed *.sql
var Files embed.FS

// Definitions are the functions, triggers and views.
//
//go:embed functions/*.sql views/*.sql
var Definitions embed.FS
