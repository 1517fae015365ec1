package dialect

// ClusterKey is what CLUSTER BY gives. That of DROP CLUSTERING KEY has no parts.
type ClusterKey struct {
	Parts       []IndexKey // each a column or an expression
	Interleaved bool
}

func (p *parser) clusterKey() *ClusterKey {
	key := &ClusterKey{Interleaved: p.accept("interleaved")}
	key.Parts = parenList(p, func() IndexKey {
		if p.peek().isName() && p.ahead(1).isAny(",", ")") {
			return IndexKey{Column: p.name()}
		}
		return IndexKey{Expr: p.expr()}
	})
	return key
}

// WithoutClusterKey returns what SHOW CREATE TABLE has given, less the one clause that MySQL lacks.
func WithoutClusterKey(create string) string {
	p := newParser(create, Mode{})
	for end := 0; p.peek().kind != tEnd; end = p.next().end() {
		if p.accept("cluster", "by") {
			p.accept("interleaved")
			p.expect("(")
			p.until()
			return create[:end] + create[p.peek().end():]
		}
	}
	return create
}
