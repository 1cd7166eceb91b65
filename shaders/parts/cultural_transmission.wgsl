// Boyd and Richerson's conformist transmission, from three demonstrators.
// The model says who can be one, in `fn demonstrator() -> Entity`.

// `source` is whom the variant was taken from, and `since` when.
struct CulturalStateRef { variant: u32, source: Entity, since: u32 }
// The chance of following the majority, in place of any one of the three.
struct Conformity { strength: f32 }

fn cultural_transmission(culture: ptr<function, CulturalStateRef>, conformity: Conformity) {
    var source = demonstrator();
    let second = demonstrator();
    let third = demonstrator();
    var variant = CulturalStateRef_of(source).variant;
    if rand() < conformity.strength {
        let other = CulturalStateRef_of(second).variant;
        if other != variant && other == CulturalStateRef_of(third).variant {
            source = second;
            variant = other;
        }
    }
    *culture = CulturalStateRef(variant, source, tick());
}
