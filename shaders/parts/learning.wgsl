// Rescorla and Wagner's rule, for two cues at once.
struct LearningState { value: vec2f }
struct Lesson { reward: vec2f, rate: f32 }

fn learning(state: ptr<function, LearningState>, lesson: Lesson) {
    state.value += lesson.rate * (lesson.reward - state.value);
}
