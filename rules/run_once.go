package rules

// runOnce makes a step of each subquery that reads no outer row. The step runs ahead of the operator that needs it,
// and its value then folds and prunes like a literal.
//
//	Filter c1 = (Limit 1 ← Sort RANDOM() ← t)   →   Step 1: the subquery; Step 2: Filter c1 = Subquery(Step 1)
//
// A step that fails raises its error only when a row reaches it.
func (o *optimizer) runOnce() {
	_, subqueries := o.q.Trees()
	for _, s := range subqueries {
		s.RunOnce = len(s.Params) == 0
	}
}
