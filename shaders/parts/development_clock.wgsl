// Development by degree-days. A stage ends at a deadline that is counted in warmth, not in ticks.
struct DevelopmentClock { degree_days: f32, stage: u32 }
struct ThermalLaw { temperature: f32, base: f32, per_stage: f32 }

fn development_clock(clock: ptr<function, DevelopmentClock>, law: ThermalLaw) {
    clock.degree_days += max(law.temperature - law.base, 0.0);
    if clock.degree_days >= law.per_stage {
        clock.degree_days -= law.per_stage;
        clock.stage += 1u;
    }
}
