use super::BuiltIn;

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "reconstruction",
    summary: "",
    obstacle: |_| Some("it is not written yet".into()),
    play: |_, _, _| Err(spillcheck_protocol::Failure("it is not written yet".into())),
};
