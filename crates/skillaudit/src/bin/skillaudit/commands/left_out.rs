//! Commands whose feature is off. They take any arguments, and say what they need.

macro_rules! left_out {
    ($feature:literal: $($command:ident),+) => {$(
        #[cfg(not(feature = $feature))]
        pub(crate) mod $command {
            #[derive(clap::Args)]
            #[command(disable_help_flag = true)]
            pub(crate) struct Args {
                #[arg(allow_hyphen_values = true, hide = true)]
                _ignored: Vec<std::ffi::OsString>,
            }

            pub(crate) fn run(_: Args) -> anyhow::Result<std::process::ExitCode> {
                anyhow::bail!(skillaudit::left_out(concat!("`skillaudit ", stringify!($command), "`"), $feature))
            }
        }
    )+};
}

left_out!("mcp": mcp);
left_out!("service": reaudit, serve, submit, token, webhook, worker);
