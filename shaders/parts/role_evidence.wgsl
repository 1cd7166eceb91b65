// Division of labour by response thresholds. Work is evidence for a role, which takes a receipt.
// It needs `[resources.RoleIndex]`.

// `evidence` is a running mean of its work. `receipt` is that of the last change of `has_role`.
struct RoleEvidenceState { is_working: bool, evidence: f32, deserves_role: bool, has_role: bool, receipt: u32 }
struct ResponseLaw { stimulus: f32, threshold: f32, quitting: f32 }
// Kept up change by change. Counting the states rebuilds it.
struct RoleIndex { working: i32, recognised: i32 }

const EVIDENCE_WEIGHT = 0.05;
const RECOGNISED_FROM = 0.5;
const RELEASED_FROM = 0.25;

fn role_evidence(state: ptr<function, RoleEvidenceState>, law: ResponseLaw) {
    let urge = law.stimulus * law.stimulus;
    let chance = select(urge / (urge + law.threshold * law.threshold), law.quitting, state.is_working);
    if rand() < chance {
        state.is_working = !state.is_working;
        add_RoleIndex(RoleIndex(select(-1, 1, state.is_working), 0));
    }
    state.evidence += EVIDENCE_WEIGHT * (f32(state.is_working) - state.evidence);
    state.deserves_role = state.evidence > select(RECOGNISED_FROM, RELEASED_FROM, state.deserves_role);
}

// The stimulus after a step in which so many of so many have worked.
fn next_stimulus(stimulus: f32, roles: RoleIndex, everybody: u32) -> f32 {
    return max(stimulus + 1.0 - 3.0 * f32(roles.working) / f32(max(everybody, 1u)), 0.0);
}

fn recognise_or_release(state: ptr<function, RoleEvidenceState>, receipt: u32) {
    if state.has_role == state.deserves_role { return; }
    state.has_role = state.deserves_role;
    state.receipt = receipt;
    add_RoleIndex(RoleIndex(0, select(-1, 1, state.has_role)));
}

// For one that dies.
fn leave_roles(state: RoleEvidenceState) { add_RoleIndex(RoleIndex(-i32(state.is_working), -i32(state.has_role))); }
