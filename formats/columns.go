package formats

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/kernelfarm/kernelfarm/job/notation"
)

// role is what a table's column, or a pattern's group, holds.
type role int

const (
	roleUnknown role = iota
	roleName
	// roleQualifier is appended to the name as it is, without a key.
	roleQualifier
	// roleParameter goes into the name as key=value.
	roleParameter
	roleVariant
	roleDType
	// roleValue is the main figure, or a candidate for it. roleMetric is any other figure.
	roleValue
	roleMetric
	roleMaxError
	// roleStart and roleEnd are a trace's time stamps, in nanoseconds.
	roleStart
	roleEnd
	// roleMetricName names the value of a table that has one row a metric.
	roleMetricName
	roleUnit
	roleBetter
	roleStatus
	// rolePassed and roleFailed hold true or false. roleFailed may hold a message instead.
	rolePassed
	roleFailed
	roleReason
	// roleApart is not part of the name, but two rows that differ in it are separate results, not repeats.
	roleApart
	// roleIgnored is a column that only numbers the repeats.
	roleIgnored
	roleCommit
	roleBranch
	roleMachine
	roleDate
)

// roleKeys are in order of preference, for a table with two columns of one role.
var roleKeys = map[role][]string{
	roleName: strings.Fields(`name benchmark benchmark_name bench test test_name case kernel command
		kernel_name operation operator op op_name function workload`),
	roleQualifier: {"backend"},
	roleVariant:   {"variant", "implementation", "impl", "provider"},
	roleDType:     {"dtype", "data_type", "datatype"},
	roleMaxError:  {"max_error", "max_err", "max_abs_error", "max_abs_err", "max_abs_diff", "max_diff"},
	roleUnit:      {"unit", "units", "time_unit"},
	roleBetter:    {"better", "direction"},
	roleStatus:    {"status"},
	rolePassed: strings.Fields(`passed pass ok correct correctness valid verified verification success check verdict outcome
		is_correct is_valid allclose all_close`),
	roleFailed: append(strings.Fields("error error_occurred exit_code exitcode exit_status return_code returncode"), wrongKeys...),
	roleReason: {"reason", "error_message"},
	roleApart:  strings.Fields("note notes remark remarks comment comments description"),
	roleIgnored: strings.Fields(`run run_id run_index run_number run_no iteration iter rep repeat repetition repetition_index trial
		round attempt sample seed pid process_id tid thread_id id index idx no unnamed:_0`),
	roleCommit:  {"commit", "commit_sha", "commit_id", "commit_hash", "sha", "git_sha", "git_commit", "git_hash", "revision"},
	roleBranch:  {"branch", "git_branch"},
	roleMachine: {"machine", "host", "hostname", "host_name"},
	roleDate:    {"unix_ms", "unix", "unix_time", "measured_at", "timestamp", "datetime", "date"},
}

// wrongKeys mark or count wrong answers, where the other keys of roleFailed say that the program broke.
var wrongKeys = strings.Fields("failed failures errors wrong mismatch mismatches")

var rolesByKey = func() map[string]role {
	roles := map[string]role{}
	for r, keys := range roleKeys {
		for _, key := range keys {
			roles[key] = r
		}
	}
	return roles
}()

// The words of a figure's header. Any other word is its subject: what was measured, or which implementation.
var (
	// valueWords are in order of preference for the main figure. Those from min on are taken only for want of another.
	valueWords = strings.Fields(`value median med p50 real wall duration elapsed latency runtime mean avg average time
		result throughput bandwidth bw perf performance speed best min minimum total sum max maximum`)
	rateWords      = strings.Fields("throughput bandwidth bw perf performance speed")
	timeWords      = strings.Fields("time duration elapsed latency runtime")
	statisticWords = strings.Fields("median med p50 mean avg average best min minimum total sum max maximum")
	percentile     = regexp.MustCompile(`^(p\d\d+|q[13])$`)
	// sideWords mark a spread, or a figure that is worked out from others.
	sideWords = strings.Fields(`std stdev stddev deviation variance iqr stderr spread err error
		speedup slowdown efficiency utilization utilisation util occupancy mfu accuracy checksum`)
	// vagueWords mark a side figure only if the rest of the header names a figure too, since sparsity (%) and noise_level are
	// settings.
	vagueWords = strings.Fields("sd cv mad sem ci noise jitter diff percent percentage pct %")
	// settingWords mark a time or a rate that was chosen, not measured.
	settingWords = strings.Fields("timeout interval period window budget limit deadline target offered")
	// sideKeys are headers of side figures, which describe a repeat or count its work.
	sideKeys = append(strings.Fields(`iterations iters runs reps repeats repetitions rounds trials samples calls instances launches
		num_calls n_calls ncalls call_count num_runs n_runs num_iters n_iters num_iterations warmup warmups
		relative power_w power_(w) temp_c temperature_c`), workKeys...)
	workKeys = strings.Fields("flops flop gflop tflop flops/byte")
	// phaseWords are the parts of one implementation's work.
	phaseWords = strings.Fields(`compile build jit load setup init launch teardown fwd bwd forward backward prefill encode decode
		ttft tpot itl h2d d2h htod dtoh upload download transfer read write`)
	memoryWords = strings.Fields("memory mem rss vram ram heap peak allocated alloc workspace usage used footprint")
	// shapeWords are known to describe a problem, where a bare number could also be a figure.
	shapeWords = strings.Fields(`b c d e g h k l m n p q r s t w x y z size sizes shape batch bs seq seqlen len length ctx dim dims
		head heads hidden rows cols columns elements tokens threads block tile stages warps bytes width height depth
		causal mode layout config device gpu`)
)

type column struct {
	// header is as written, label is the header without its unit, and key is the label's plain spelling.
	header, label, key string
	unit               string
	role               role
	// The rest describes a figure. rank is lowest for the best claim to be the main one.
	subject   string
	rank      int
	statistic bool
	side      bool
	// counter is a profiler's figure, which is a side figure beside a time.
	counter bool
	// mayName marks a column that is ignored only because its header, such as id, usually numbers the repeats. A word in it
	// still joins the name.
	mayName bool
}

// keepsApart reports whether rows that differ in c are separate results. A count of work, such as flops, sets rows apart;
// the rate FLOPS does not.
func (c column) keepsApart() bool {
	return c.role == roleApart || c.side && c.header != "FLOPS" && slices.Contains(workKeys, c.key)
}

// repeatNumber matches a count such as 3 or run-3, a time stamp and a hash.
var repeatNumber = regexp.MustCompile(`(?i)^((run|rep|repeat|iter|iteration|trial|round|r)?[ _#-]*\d[\d.,:_ TZ+-]*|[\da-f-]{7,})$`)

// names reports whether a cell under a header such as run belongs in the name: "cold" does, and "3" does not.
func (c column) names(cell string) bool {
	return c.mayName && !strings.HasSuffix(c.key, "_id") && !isBlank(cell) && !isCount(cell) && !repeatNumber.MatchString(cell)
}

func (c column) kind() notation.Kind { return notation.ParseUnit(c.unit).Kind }

func (c column) isFigure() bool { return c.role == roleValue || c.role == roleMetric }

func (c column) hasWord(among []string) bool {
	return slices.ContainsFunc(strings.Split(c.key, "_"), func(word string) bool { return slices.Contains(among, word) })
}

// columnKey makes "Commit SHA", "commit-sha" and "commitSha" all commit_sha.
func columnKey(header string) string {
	return strings.ToLower(strings.Join(headerWords(strings.TrimPrefix(header, "#"), false), "_"))
}

// squeezed makes AverageNs, AVERAGENS and average_ns all the same.
func squeezed(header string) string { return strings.ToLower(separators.Replace(header)) }

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

// headerWords splits at spaces, dashes, underscores and a capital after a small letter. keepUnits leaves GiB whole.
func headerWords(header string, keepUnits bool) (words []string) {
	for word := range strings.FieldsFuncSeq(header, func(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '_' }) {
		start, previous := 0, ' '
		for i, r := range word {
			if unicode.IsUpper(r) && unicode.IsLower(previous) && (!keepUnits || !notation.IsKnown(word[start:])) {
				words, start = append(words, word[start:i]), i
			}
			previous = r
		}
		words = append(words, word[start:])
	}
	return words
}

// cutBrackets divides "copy (ms)", "copy [GB/s]" or "copy (Time (ms))" at the last brackets.
func cutBrackets(header string) (label, inside string) {
	narrow := width.Fold.String(header)
	open := strings.LastIndexAny(narrow, "([")
	if open < 0 || !strings.ContainsAny(narrow[len(narrow)-1:], ")]") {
		return header, ""
	}
	label, inside = narrow[:open], strings.TrimRight(narrow[open+1:], ")]")
	if outer := strings.LastIndexByte(label, '('); outer >= 0 && strings.HasSuffix(narrow, "))") {
		label = label[:outer] + label[outer+1:]
	}
	return strings.TrimSpace(label), strings.TrimSpace(inside)
}

// cutUnit leaves brackets around anything but a unit in the label.
func cutUnit(header string) (label, unit string) {
	label, unit = cutBrackets(header)
	if unit != "%" && notation.ParseUnit(unit).Kind == notation.Other {
		return header, ""
	}
	return label, unit
}

// cutUnitWord finds the unit among the words of time_ms, AverageNs, gb_per_s or tflops_triton.
func cutUnitWord(words []string) (rest []string, unit string) {
	for i := len(words) - 1; i >= 0; i-- {
		start, unit, lower := i, words[i], strings.ToLower(words[i])
		switch {
		case i > 1 && strings.EqualFold(words[i-1], "per"):
			start, unit = i-2, words[i-2]+"/"+unit
		case i > 0 && (lower == "s" || lower == "sec") && notation.IsKnown(words[i-1]) && len(words[i-1]) > 1:
			start, unit = i-1, words[i-1]+"/s"
		case lower == "gbps", lower == "gbs":
			unit = "GB/s"
		case lower == "flops", lower == "min", lower == "ps", lower == "clk":
			continue
		case len(lower) == 1 && (lower != "j" || i == 0 || !strings.EqualFold(words[i-1], "energy")) && (lower != "s" || i < len(words)-1 || i > 0 && slices.Contains(shapeWords, strings.ToLower(words[i-1]))):
			continue
		}
		if notation.ParseUnit(unit).Kind != notation.Other {
			return slices.Delete(slices.Clone(words), start, i+1), unit
		}
	}
	return words, ""
}

func newColumn(header string) column {
	c := column{header: header}
	c.label, c.unit = cutUnit(header)
	c.key = columnKey(c.label)
	switch known := rolesByKey[c.key]; {
	case c.key == "" && c.unit == "":
		c.role = roleIgnored
	case known != roleUnknown && (c.unit == "" || known == roleMaxError):
		c.role = known
	case strings.HasPrefix(c.key, "metric_"):
		c.role, c.label, c.subject = roleMetric, strings.TrimPrefix(c.key, "metric_"), namedMetric
	default:
		c.readFigureWords()
	}
	return c
}

// namedMetric is the subject of a column that is only ever a metric.
const namedMetric = "\x00"

// readFigureWords leaves the role unknown unless the header has a unit or the words of a figure.
func (c *column) readFigureWords() {
	words := headerWords(c.label, true)
	if c.unit == "" {
		words, c.unit = cutUnitWord(words)
	}
	var subject []string
	last, vague := "", c.unit == "%"
	for _, word := range words {
		last = strings.TrimSuffix(strings.ToLower(word), ".")
		rank := slices.Index(valueWords, last) + 1
		switch {
		case rank > 0:
			// The statistic decides the rank, so that "median time" comes before "time", and "min latency" after it.
			if statistic := slices.Contains(statisticWords, last); statistic || c.rank == 0 {
				c.rank, c.statistic = rank, statistic
			}
		case percentile.MatchString(last):
			c.rank, c.statistic = len(valueWords)+1, true
		case slices.Contains(sideWords, last):
			c.side = true
		case slices.Contains(vagueWords, last):
			vague = true
		default:
			subject = append(subject, word)
		}
	}
	c.subject = c.spelled(subject)
	switch {
	case c.side, c.unit == "" && slices.Contains(sideKeys, c.key),
		vague && (c.subject == "" || c.rank > 0 || c.kind() != notation.Other || c.hasWord(strings.Fields("peak rel abs hit sol"))):
		c.role, c.side = roleMetric, true
	case vague, c.hasWord(settingWords):
	case c.kind() == notation.Size && !c.hasWord(memoryWords) && c.key != "value":
	case c.subject == "" && (c.unit == "" || c.kind() == notation.Time || slices.Contains(valueWords, c.key) && !c.hasWord(rateWords)):
		c.role = roleValue
	case c.unit != "" || slices.Contains(timeWords, last):
		c.role = roleMetric
	}
}

// spelled returns the label's own text from the first of words to the last.
func (c column) spelled(words []string) string {
	if len(words) == 0 {
		return ""
	}
	last := words[len(words)-1]
	if len(words) == 1 {
		return last
	}
	return c.label[strings.Index(c.label, words[0]) : strings.LastIndex(c.label, last)+len(last)]
}
