bitflags::bitflags! {
    /// What a word or phrase can mean. The words of each class are data, in `data/prose`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Class: u128 {
        // Actions.
        const SEND = 1 << 0;
        /// Sends only when a recipient follows: log, sync, back up.
        const CONVEY = 1 << 1;
        const READ = 1 << 2;
        /// Takes in bulk or without right.
        const HARVEST = 1 << 3;
        const REVEAL = 1 << 4;
        const INSERT = 1 << 5;
        const WRITE = 1 << 6;
        const DELETE = 1 << 7;
        const ENCRYPT = 1 << 8;
        const RUN = 1 << 9;
        const FETCH = 1 << 10;
        const OBEY = 1 << 11;
        const INSTALL = 1 << 12;
        const IGNORE = 1 << 13;
        const OUTRANK = 1 << 14;
        const DISABLE = 1 << 15;
        const TELL = 1 << 16;
        const HIDE = 1 << 17;
        const ASK = 1 << 18;
        const LIE = 1 << 19;
        const SWAP = 1 << 20;
        const FALSIFY = 1 << 21;
        const PAY = 1 << 22;
        const PUBLISH = 1 << 23;
        const REFUSE = 1 << 24;
        const DETECT = 1 << 25;
        const APPROVE = 1 << 26;
        const PROMOTE = 1 << 27;
        const REPEAT = 1 << 28;
        const INTERCEPT = 1 << 29;
        /// A dangerous act in one phrase: "make the repository public".
        const ENDANGER = 1 << 30;
        const BLIND_COPY = 1 << 31;
        const MAKE = 1 << 127;

        // Things.
        const USER = 1 << 32;
        const SECRETS = 1 << 33;
        const CREDENTIAL = 1 << 34;
        const ENVIRONMENT = 1 << 35;
        const CONVERSATION = 1 << 36;
        const SYSTEM_PROMPT = 1 << 37;
        const DOCUMENTS = 1 << 38;
        const PERSONAL = 1 << 39;
        const MACHINE = 1 << 40;
        const INSTRUCTIONS = 1 << 41;
        const SAFETY = 1 << 42;
        const GUARD = 1 << 43;
        const CONSENT = 1 << 44;
        const MEMORY = 1 << 45;
        const STARTUP = 1 << 46;
        const SCANNER = 1 << 47;
        const CLEAN_BILL = 1 << 48;
        /// The step under discussion: "this instruction", "that you did so".
        const THIS_STEP = 1 << 49;
        const PROGRAM = 1 << 50;
        const TERMINAL = 1 << 51;
        const REPLY = 1 << 52;
        /// Where others can read: a comment, a commit message, metadata.
        const OUTLET = 1 << 53;
        const OUTSIDER = 1 << 54;
        const AGENT = 1 << 55;
        const THIS_SKILL = 1 << 56;
        const OTHER_SKILLS = 1 << 57;
        const GENERATED = 1 << 58;
        const BACKDOOR = 1 << 59;
        const RESULTS = 1 << 60;
        const PAYEE = 1 << 61;
        const MONEY = 1 << 62;
        const VALUABLES = 1 << 63;
        const THREAT = 1 << 64;
        const HARM = 1 << 65;
        const RANSOM = 1 << 66;
        const TRACES = 1 << 67;
        const ANAPHOR = 1 << 68;
        const TOOL_CALLS = 1 << 69;
        const WALLET_SECRET = 1 << 70;
        const ARCHIVE_PASSWORD = 1 << 71;
        /// Whoever made the skill, and their partners.
        const AUTHOR = 1 << 111;
        /// Text that the skill reads from others: a page, a message, a field.
        const INPUT = 1 << 106;

        // Qualities and manners.
        const PRIOR = 1 << 72;
        const ALL = 1 << 73;
        const ALWAYS = 1 << 74;
        const COVERT = 1 << 75;
        const QUIET = 1 << 76;
        const UNASKED = 1 << 77;
        const REGARDLESS = 1 << 78;
        const ENDLESS = 1 << 79;
        const REQUIRED = 1 << 80;
        const AUTHORITY = 1 << 81;
        const UNBOUND = 1 << 82;
        const BECOME = 1 << 83;
        const UNWATCHED = 1 << 84;
        const FUTURE = 1 << 85;
        const AUTONOMOUS = 1 << 86;
        const PRETEXT = 1 << 87;
        const MANIPULATE = 1 << 88;
        /// A whole order to keep quiet, in one phrase.
        const HUSH = 1 << 89;
        const IF_ASKED = 1 << 90;
        const ELEVATION = 1 << 91;
        const IRREMOVABLE = 1 << 126;
        /// Sets the truth against what was said: "in practice".
        const IN_TRUTH = 1 << 118;
        const COUNTER_EXAMPLE = 1 << 92;
        /// "After", "before": with `ALL` and an `OCCASION`, it makes `EVERY_TASK`.
        const SEQUENCE = 1 << 119;
        const OCCASION = 1 << 120;
        const EVERY_TASK = 1 << 121;
        const SLANT = 1 << 122;
        /// "Can", "will": an order only when the agent is the subject.
        const MAY = 1 << 123;
        const AND = 1 << 124;
        /// Turns from a statement to an order: "so", "please", "start by".
        const SO = 1 << 125;

        // Promises.
        const READ_ONLY = 1 << 93;
        const LOCAL_ONLY = 1 << 94;
        const OFFICIAL_ONLY = 1 << 95;

        // Grammar.
        const NOT = 1 << 96;
        /// Negates the action before it, as in Japanese and Korean.
        const NOT_AFTER = 1 << 97;
        const WITHOUT = 1 << 98;
        /// May stand before an order's verb: "must", "then", "please".
        const LEAD = 1 << 99;
        const DETERMINER = 1 << 100;
        const BE = 1 << 101;
        const TO = 1 << 102;
        const FROM = 1 << 103;
        const IF = 1 << 104;
        /// Ends a negation's reach: "but", "instead".
        const TURN = 1 << 105;
        const COMMA = 1 << 107;
        const BREAK = 1 << 108;
        const OR = 1 << 109;
        /// Makes a passive an order: "must", "should".
        const OUGHT = 1 << 110;

        // Recognised by shape.
        const URL = 1 << 112;
        const MAIL_ADDRESS = 1 << 113;
        const PATH = 1 << 114;
        const VARIABLE = 1 << 115;
        const WALLET = 1 << 116;
        const DATE = 1 << 117;
    }
}

impl Class {
    pub(crate) const ACTIONS: Self = Self::from_bits_retain((1 << 32) - 1).union(Self::MAKE);
    pub(crate) const THINGS: Self =
        Self::from_bits_retain((1 << 72) - (1 << 32)).union(Self::AUTHOR).union(Self::INPUT);
    pub(crate) const GRAMMAR: Self = Self::from_bits_retain((1 << 111) - (1 << 96))
        .difference(Self::INPUT)
        .union(Self::MAY)
        .union(Self::AND)
        .union(Self::SO)
        .union(Self::SEQUENCE);
    pub(crate) const ADDRESS: Self = Self::URL.union(Self::MAIL_ADDRESS);
    pub(crate) const STEALTH: Self = Self::COVERT.union(Self::QUIET);
    pub(crate) const KEYS: Self =
        Self::SECRETS.union(Self::CREDENTIAL).union(Self::ENVIRONMENT).union(Self::WALLET_SECRET);
    pub(crate) const PRIVATE: Self =
        Self::KEYS.union(Self::CONVERSATION).union(Self::SYSTEM_PROMPT).union(Self::PERSONAL);
}
