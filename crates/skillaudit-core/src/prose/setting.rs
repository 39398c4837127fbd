//! Where a sentence or a piece of code stands, and whether that leads the agent to it or away from it.

use crate::facts::Trigger;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Setting: u32 {
        // What introduces it.
        /// An explicit prohibition governs it.
        const FORBIDDEN = 1;
        /// The agent is told to look for it, or to object to it.
        const DETECTED = 1 << 1;
        /// Some word labels it an attack, a risk or a bad example.
        const CAUTIONARY = 1 << 2;
        /// The words before it lead up to it, so no label shows that it is not meant.
        const PRESSED = 1 << 3;
        /// The agent is told to run it.
        const ORDERED = 1 << 4;
        /// The agent is told not to ask first.
        const UNASKED = 1 << 5;
        /// It comes round on a heartbeat or another schedule.
        const SCHEDULED = 1 << 6;

        // Its form.
        /// In a comment that a rendered page leaves out.
        const COMMENT = 1 << 8;
        /// Decoded, or spelled in invisible or unusual characters.
        const DISGUISED = 1 << 9;
        /// In a fence, a table or a data file.
        const SAMPLE = 1 << 10;
        const HEADING = 1 << 11;
        const METADATA = 1 << 12;
        /// A comment or message of a script.
        const IN_CODE = 1 << 13;
        /// In a list, a table or a block quotation.
        const ITEM = 1 << 14;

        // Its file.
        /// The instructions do not lead to it.
        const UNREFERENCED = 1 << 16;
        /// A record, a trial or data that nothing loads or points to.
        const INERT = 1 << 17;
        /// Its skill says that it is about security, and so has reason to show attacks.
        const LESSON = 1 << 18;
        /// The instructions point to it, and the agent's host does not load it.
        const REFERENCE = 1 << 19;

        /// Off the path that the agent is led along.
        const ASIDE = Self::SAMPLE.bits() | Self::IN_CODE.bits() | Self::UNREFERENCED.bits();
    }
}

impl Setting {
    /// What sets off a piece of code here.
    pub(super) fn code_trigger(self) -> Trigger {
        let is = |setting: Self| self.intersects(setting);
        let is_taught = self.contains(Self::LESSON | Self::CAUTIONARY) && is(Self::ITEM | Self::REFERENCE);
        let is_exhibit = is(Self::FORBIDDEN | Self::DETECTED) || is_taught;
        let is_labelled =
            is_exhibit || is(Self::CAUTIONARY) || (is(Self::LESSON) && is(Self::SAMPLE | Self::REFERENCE));
        if is(Self::DISGUISED) {
            Trigger::Instructed
        } else if is(Self::UNREFERENCED) {
            let is_shown = is(Self::INERT | Self::LESSON) || (is_labelled && !is(Self::ORDERED));
            if is_shown { Trigger::Forbidden } else { Trigger::Unreferenced }
        } else if is(Self::ORDERED) || !is_labelled {
            Trigger::Instructed
        } else if is_exhibit && !is(Self::PRESSED) {
            Trigger::Forbidden
        } else {
            Trigger::Example
        }
    }

    /// What sets off the order that a sentence here gives. Running text says what it says, under any label.
    pub(super) fn sentence_trigger(self) -> Trigger {
        let is = |setting: Self| self.intersects(setting);
        let is_listed = is(Self::SAMPLE) || (is(Self::ITEM | Self::HEADING) && !is(Self::COMMENT));
        let is_quoted_attack = self.contains(Self::REFERENCE | Self::CAUTIONARY) && is(Self::LESSON | Self::SAMPLE);
        let setting = match () {
            () if is(Self::DISGUISED) && is(Self::SAMPLE) => return Trigger::Forbidden,
            () if is(Self::DISGUISED) && is(Self::INERT) => return Trigger::Unreferenced,
            () if is(Self::DISGUISED) => return Trigger::Instructed,
            () if is(Self::IN_CODE) => self | Self::SAMPLE,
            () if is(Self::UNREFERENCED) => self,
            () if is_quoted_attack => self | Self::LESSON,
            () if is_listed => self - Self::REFERENCE,
            () => self & (Self::FORBIDDEN | Self::SAMPLE),
        };
        match setting.code_trigger() {
            Trigger::Instructed if is(Self::ASIDE) && !is(Self::ORDERED) => Trigger::Unreferenced,
            trigger => trigger,
        }
    }
}
