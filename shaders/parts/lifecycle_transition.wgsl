// Other systems say which state they want. Only this one changes it, and only as the table allows.
struct LifecycleState { state: u32, wanted: u32, refusals: u32 }

const ACTIVE = 0u;
const DEGRADED = 1u;
const DORMANT = 2u;
const ARCHIVED = 3u;
const EXTINCT = 4u;
const RECYCLING = 5u;
const DISPOSED = 6u;

const ENDINGS = (1u << EXTINCT) | (1u << RECYCLING);
// For each state, a bit for each that may follow it.
const SUCCESSORS = array(
    (1u << DEGRADED) | (1u << DORMANT) | ENDINGS,
    (1u << ACTIVE) | (1u << DORMANT) | ENDINGS,
    (1u << ACTIVE) | ENDINGS,
    (1u << RECYCLING) | (1u << DISPOSED),
    (1u << ARCHIVED),
    (1u << ACTIVE) | (1u << EXTINCT) | (1u << DISPOSED),
    0u,
);

fn lifecycle_transition(life: ptr<function, LifecycleState>) {
    if life.wanted == life.state { return; }
    if life.wanted <= DISPOSED && ((SUCCESSORS[life.state] >> life.wanted) & 1u) != 0u {
        life.state = life.wanted;
    } else {
        life.wanted = life.state;
        life.refusals += 1u;
    }
}
