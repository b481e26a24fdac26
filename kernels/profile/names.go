package profile

import (
	"debug/dwarf"
	"debug/elf"
	"debug/gosym"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// namesAt names what perf cannot at a file's offsets: a function that was inlined, or one in a stripped Go program.
func namesAt(path string, offsets []uint64) map[uint64]string {
	if !filepath.IsAbs(path) {
		return nil
	}
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	offsetAt := map[uint64]uint64{}
	for _, segment := range file.Progs {
		for _, offset := range offsets {
			if segment.Type == elf.PT_LOAD && offset >= segment.Off && offset-segment.Off < segment.Filesz {
				offsetAt[offset-segment.Off+segment.Vaddr] = offset
			}
		}
	}
	if lines, text := file.Section(".gopclntab"), file.Section(".text"); lines != nil && text != nil && file.Section(".symtab") == nil {
		return goFunctionsAt(lines, text.Addr, offsetAt)
	}
	if !isSmallFile(path) {
		return nil
	}
	data, err := file.DWARF()
	if err != nil {
		return nil
	}
	return inlinedAt(data, offsetAt)
}

// goFunctionsAt reads the table that Go keeps for its stack traces. The built-in kernels are in such a program.
func goFunctionsAt(lines *elf.Section, start uint64, offsetAt map[uint64]uint64) map[uint64]string {
	content, _ := lines.Data()
	table, err := gosym.NewTable(nil, gosym.NewLineTable(content, start))
	if err != nil {
		return nil
	}
	names := map[uint64]string{}
	for address, offset := range offsetAt {
		if function := table.PCToFunc(address); function != nil {
			names[offset] = filepath.Base(function.Name)
		}
	}
	return names
}

// inlinedAt names the innermost function that was inlined at each address. perf does that only for call graphs.
func inlinedAt(data *dwarf.Data, offsetAt map[uint64]uint64) map[uint64]string {
	addresses, names := slices.Sorted(maps.Keys(offsetAt)), map[uint64]string{}
	// An entry comes before those within it, so the innermost is the last to name an address.
	for entries := data.Reader(); ; {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			return names
		}
		switch entry.Tag {
		case dwarf.TagCompileUnit:
			if len(covered(data, entry, addresses)) == 0 {
				entries.SkipChildren()
			}
		case dwarf.TagInlinedSubroutine:
			if within := covered(data, entry, addresses); len(within) > 0 {
				if name := ownName(data, entry); name != "" {
					for _, address := range within {
						names[offsetAt[address]] = name
					}
				}
			}
		}
	}
}

func covered(data *dwarf.Data, entry *dwarf.Entry, sorted []uint64) (within []uint64) {
	ranges, _ := data.Ranges(entry)
	for _, r := range ranges {
		from, _ := slices.BinarySearch(sorted, r[0])
		to, _ := slices.BinarySearch(sorted, r[1])
		within = append(within, sorted[from:max(from, to)]...)
	}
	return within
}

// ownName is empty for an intrinsic, an operator or a library's internal function, whose time belongs to its caller.
func ownName(data *dwarf.Data, entry *dwarf.Entry) string {
	const mostLinks = 4
	for range mostLinks {
		if artificial, _ := entry.Val(dwarf.AttrArtificial).(bool); artificial {
			return ""
		}
		if name, ok := entry.Val(dwarf.AttrName).(string); ok {
			if strings.HasPrefix(name, "_") || strings.HasPrefix(name, "operator") {
				return ""
			}
			return name
		}
		link, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			if link, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				return ""
			}
		}
		reader := data.Reader()
		reader.Seek(link)
		if entry, _ = reader.Next(); entry == nil {
			return ""
		}
	}
	return ""
}
