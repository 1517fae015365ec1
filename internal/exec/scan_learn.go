package exec

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/learned"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// This file prunes by what earlier runs have learned. scan_summarize.go adds to that.

// learner is what a scan with the rule learned_pruning knows, and finds out.
type learner struct {
	probes []*lesson
	misses *lesson // of the whole filter; nil if that is not deterministic
	top    *lesson // of the Top-K's key; may be nil

	read, inVain atomic.Int64 // partitions
}

// lesson is a topic, as one run uses it.
type lesson struct {
	*learned.Topic
	probe     *learned.Probe
	summaries []*learned.Summary // by partition; may be nil

	credit   atomic.Int64                    // new summaries that have helped, less those that could not
	previous atomic.Pointer[learned.Summary] // the last that was built
}

func (l *lesson) summary(partition int) *learned.Summary {
	if l == nil || l.summaries == nil {
		return nil
	}
	return l.summaries[partition]
}

func (l *lesson) judge(partition int) types.Verdict {
	if l.probe.Excludes(l.summary(partition)) {
		return types.None
	}
	return types.Some
}

// mayLearn reports whether the scan is worth the bookkeeping. One that runs for each outer row is not, nor one of
// a table function, whose partitions last for one statement.
func (s *scan) mayLearn() bool {
	return s.node.Learns && s.node.IsStored() && s.f.Memory != nil && len(s.f.args) == 0 && len(s.parts) > 1
}

// learn drops the partitions that summaries exclude, and prepares to watch the others.
func (s *scan) learn() {
	if !s.mayLearn() || len(s.conds) == 0 && s.node.Bound == nil {
		return
	}
	s.learner = new(learner)
	s.f.hold(s.learner)
	if !slices.ContainsFunc(s.parts, func(p part) bool { return !p.whole }) {
		return
	}
	all := &types.Predicate{Op: types.And}
	for _, r := range s.domains {
		all.Args = s.appendJudged(all.Args, learned.ProbeOfDomain(r))
	}
	for _, cond := range s.others {
		all.Args = s.appendLearned(all.Args, cond)
	}
	if slices.ContainsFunc(s.learner.probes, func(l *lesson) bool { return l.summaries != nil }) {
		verdicts := s.set.Prune(all, nil)
		s.skipLearned(func(partition int) bool { return verdicts[partition] == types.None })
	}
	s.learner.misses = s.lessonOf(learned.Misses, s.conds...)
	if !s.learner.isBuilding() {
		s.skipLearned(s.isKnownMiss)
	}
	rejected := make([]atomic.Int64, len(s.parts))
	for i := range s.parts {
		s.parts[i].rejected = &rejected[i]
	}
}

func (s *scan) skipLearned(excludes func(partition int) bool) {
	s.parts = slices.DeleteFunc(s.parts, func(p part) bool {
		isExcluded := excludes(p.index)
		if isExcluded {
			s.fates[p.index] = plan.ByLearning
		}
		return isExcluded
	})
}

func (s *scan) isKnownMiss(partition int) bool {
	return s.learner.misses.summary(partition).StillMisses(s.set.Deleted(partition))
}

func (l *learner) isBuilding() bool {
	return l != nil && slices.ContainsFunc(l.probes, func(each *lesson) bool { return each.IsBuilding() })
}

// close tells the topics how the run went.
func (l *learner) close() {
	for _, each := range l.probes {
		each.Watch(int(l.read.Load()), int(l.inVain.Load()))
	}
}

// maxProbes is the most expressions that one scan learns about.
const maxProbes = 16

// appendLearned appends a predicate for a condition, if a summary may tell anything of it.
func (s *scan) appendLearned(dst []*types.Predicate, cond *expr.Expr) []*types.Predicate {
	if len(s.learner.probes) >= maxProbes {
		return dst
	}
	if cond.Op == expr.Guard { // a summary excludes nothing where a row fails
		cond = cond.Args[0]
	}
	if probe := learned.ProbeOf(s.f.cancel, cond); probe != nil {
		return s.appendJudged(dst, probe)
	}
	if cond.Op != expr.And && cond.Op != expr.Or || len(cond.Args) > maxProbes {
		return dst
	}
	p, before := &types.Predicate{Op: types.And}, len(s.learner.probes)
	if cond.Op == expr.Or {
		p.Op = types.Or
	}
	for _, arg := range cond.Args {
		stored := expr.Summarize(s.f.cancel, arg, nil, s.node.Position)
		p.Args = append(p.Args, &types.Predicate{Op: types.And, Args: s.appendLearned([]*types.Predicate{stored}, arg)})
	}
	if len(s.learner.probes) == before {
		return dst
	}
	return append(dst, p)
}

func (s *scan) appendJudged(dst []*types.Predicate, probe *learned.Probe) []*types.Predicate {
	if probe.Kind == learned.Bounds && s.node.Has(probe.Subject) { // its zone maps say the same
		return dst
	}
	l := s.lessonOf(probe.Kind, probe.Subject)
	if l == nil {
		return dst
	}
	l.probe = probe
	s.learner.probes = append(s.learner.probes, l)
	return append(dst, &types.Predicate{Op: types.Judged, Judge: l.judge})
}

// lessonOf returns nil if the rows of a partition do not settle the values of the expressions.
func (s *scan) lessonOf(kind learned.Kind, subjects ...*expr.Expr) *lesson {
	key := append(append(make([]byte, 0, 256), byte(kind)), s.f.Semantics...)
	for _, e := range subjects {
		var ok bool
		if key, ok = e.AppendFingerprint(key, s.appendColumn); !ok {
			return nil
		}
	}
	topic := s.f.Memory.learned.Topic(append(key, s.node.Table.Name()...))
	return &lesson{Topic: topic, summaries: topic.Summaries(s.set)}
}

// appendColumn implements expr.ColumnFingerprint. A clone may give the same id to a column of another default.
func (s *scan) appendColumn(dst []byte, column *expr.Expr) ([]byte, bool) {
	stored := func(dst []byte, position int) ([]byte, bool) {
		f := s.set.Field(position)
		dst = expr.AppendTypeFingerprint(binary.AppendUvarint(append(dst, 0), uint64(f.ID)), f.Type)
		return expr.AppendValueFingerprint(dst, f.Fill), true
	}
	position := s.node.Position(column)
	p := s.path(position)
	if p == nil {
		return stored(dst, position)
	}
	return p.Value.AppendFingerprint(append(dst, 1), func(dst []byte, _ *expr.Expr) ([]byte, bool) {
		return stored(dst, p.Source)
	})
}

// learnBounds returns the learned zones of a Top-K's subject, or nil if it can have none.
func (s *scan) learnBounds(subject *expr.Expr) func(partition int) encoding.Zone {
	if s.learner == nil {
		return nil
	}
	top := s.lessonOf(learned.Bounds, subject)
	if top == nil {
		return nil
	}
	top.probe = &learned.Probe{Subject: subject, Kind: learned.Bounds}
	s.learner.top = top
	return func(partition int) encoding.Zone {
		if summary := top.summary(partition); summary != nil {
			return summary.Zone
		}
		return encoding.Zone{Unknown: true}
	}
}
