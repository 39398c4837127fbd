use super::{effects, models};

#[test]
fn every_model_uses_known_verbs() {
    for model in models::all_models().filter(|model| model.alias().is_none()) {
        for effect in model.effects() {
            assert!(effects::is_verb(effect.verb), "unknown verb `{}`", effect.verb);
        }
    }
}
