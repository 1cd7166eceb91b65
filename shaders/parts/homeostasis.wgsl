// A proportional and integral controller, which holds a level at zero against a load.

// `effort` is the size of its last correction.
struct HomeostasisState { level: f32, integral: f32, effort: f32 }
struct Controller { leak: f32, proportional: f32, integral: f32, load: f32 }

fn homeostasis(state: ptr<function, HomeostasisState>, law: Controller) {
    let error = -state.level;
    state.integral += error;
    let correction = law.proportional * error + law.integral * state.integral;
    state.level += correction + law.load - law.leak * state.level;
    state.effort = abs(correction);
}
