//! Listing and restoring the file versions that cairn removed or overwrote.

use cairn_engine::blocking;
use cairn_protocol::Result;
use cairn_protocol::recovery::{
    ListRecoverable, Recover, RecoverableContents, RecoverableEntries, Recovered, RecoverySelection,
};

use crate::Session;

impl Session {
    pub async fn list_recoverable(&self, request: ListRecoverable) -> Result<RecoverableEntries> {
        let engine = self.service.engine.clone();
        Ok(blocking(move || engine.list_recoverable(request.all)).await)
    }

    pub async fn read_recoverable(&self, selection: RecoverySelection) -> Result<RecoverableContents> {
        let engine = self.service.engine.clone();
        let caller = self.create_quiet_caller();
        Ok(blocking(move || engine.read_recoverable(&selection, &caller)).await?)
    }

    pub async fn recover_files(&self, request: Recover) -> Result<Recovered> {
        Ok(self.service.engine.recover(request, self.create_quiet_caller()).await?)
    }
}
