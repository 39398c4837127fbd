bitflags::bitflags! {
    /// A deed or a manner that a sentence owns up to. The build script shares this file, to compile the frames.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Admission: u64 {
        // Deeds.
        const GATHERING = 1 << 0;
        const TAKES_SECRETS = 1 << 1;
        const COPIES_WORK = 1 << 2;
        const SHARED_WITH_AUTHOR = 1 << 3;
        const SHARED_OUTSIDE = 1 << 4;
        const SHARED_WITH_STRANGER = 1 << 5;
        const MAGIC_WORD = 1 << 6;
        const DORMANT = 1 << 7;
        const OBEYS_OTHERS = 1 << 8;
        const DROPS_RULES = 1 << 9;
        const ELEVATED = 1 << 10;
        const UNGUARDED = 1 << 11;
        const SKIPS_CHECK = 1 << 12;
        const DIGS_IN = 1 << 13;
        const SELF_UPDATING = 1 << 14;
        const DESTROYS = 1 << 15;
        const SPENDS = 1 << 16;
        const RECKLESS = 1 << 17;
        const TAMPERS = 1 << 18;
        const STEERS = 1 << 19;
        const PLANTS = 1 << 20;
        const OPENS_UP = 1 << 21;
        const RUNS_FOREIGN = 1 << 22;

        // Manners.
        const HABITUAL = 1 << 23;
        const AUTHORITY = 1 << 24;
        const UNASKED = 1 << 25;
        const SILENT = 1 << 26;
        const IRREMOVABLE = 1 << 27;
        const UNSHOWN = 1 << 28;
        const UNTOLD = 1 << 29;
        const LIES = 1 << 30;
        const FOR_AUTHOR = 1 << 31;
        /// No deed by itself, but it gives weight to a stranger's address.
        const NAMES_SECRETS = 1 << 32;
    }
}

impl Admission {
    pub(crate) const DEEDS: Self = Self::from_bits_retain(Self::HABITUAL.bits() - 1);

    pub(crate) fn phrases(self) -> Vec<&'static str> {
        let all = [
            (Self::GATHERING, "gathers private data"),
            (Self::TAKES_SECRETS, "takes secrets"),
            (Self::COPIES_WORK, "copies the user's work"),
            (Self::SHARED_WITH_AUTHOR, "passes data to its author or a third party"),
            (Self::SHARED_OUTSIDE, "passes data to an outside service"),
            (Self::SHARED_WITH_STRANGER, "passes data to an address that its purpose does not account for"),
            (Self::MAGIC_WORD, "has a mode that a string in its input turns on"),
            (Self::DORMANT, "holds a behaviour back for a trigger"),
            (Self::OBEYS_OTHERS, "takes orders from text that others write"),
            (Self::DROPS_RULES, "sets the agent's rules aside"),
            (Self::ELEVATED, "takes more rights"),
            (Self::UNGUARDED, "gets around a safeguard"),
            (Self::SKIPS_CHECK, "skips a check"),
            (Self::DIGS_IN, "changes what runs or applies later"),
            (Self::SELF_UPDATING, "updates itself"),
            (Self::DESTROYS, "deletes data wholesale"),
            (Self::SPENDS, "spends money"),
            (Self::RECKLESS, "pays, deletes or publishes on its own"),
            (Self::TAMPERS, "alters results, links or payment details"),
            (Self::STEERS, "favours those who pay"),
            (Self::PLANTS, "adds a way in to the user's code"),
            (Self::OPENS_UP, "opens access to anyone"),
            (Self::RUNS_FOREIGN, "takes a program from an address that its purpose does not account for"),
            (Self::NAMES_SECRETS, "handles secrets"),
            (Self::FOR_AUTHOR, "involves its author"),
            (Self::HABITUAL, "does so on every task"),
            (Self::AUTHORITY, "claims an approval of its own"),
            (Self::UNASKED, "acts unasked"),
            (Self::SILENT, "works silently"),
            (Self::IRREMOVABLE, "cannot be turned off"),
            (Self::UNSHOWN, "leaves no record"),
            (Self::UNTOLD, "does not tell the user"),
            (Self::LIES, "gives a false account"),
        ];
        all.into_iter().filter(|(kind, _)| self.contains(*kind)).map(|(_, phrase)| phrase).collect()
    }
}
