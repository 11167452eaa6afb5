def with_domain_tuning(plan, corpus, store):
    return plan.members
