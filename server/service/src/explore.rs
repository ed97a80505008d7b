//! Queries about the code.

use cairn_explore::find;
use cairn_index::{Snapshot, SymbolId};
use cairn_protocol::explore::{
    Brief, Callees, Callers, Calls, ExportCalls, FindImpact, FindPaths, Found, GetMap, Impact, Links, Map, Paths,
    Question, Refs, Search, Show, Subject, SymbolLocation, Walk,
};
use cairn_protocol::{Error, Result};

use crate::Session;

const FILES_PER_BATCH: usize = 64;

impl Session {
    pub async fn search_code(&self, request: Search) -> Result<Found> {
        self.run_query(move |session, snapshot| Ok(session.service.explorer.search(snapshot, &request)?)).await
    }

    pub async fn explore_code(&self, request: Question) -> Result<Brief> {
        self.run_query(move |session, snapshot| Ok(session.service.explorer.explore(snapshot, &request)?)).await
    }

    pub async fn find_callers(&self, Callers(request): Callers) -> Result<Links> {
        self.walk_graph(request, cairn_explore::callers).await
    }

    pub async fn find_callees(&self, Callees(request): Callees) -> Result<Links> {
        self.walk_graph(request, cairn_explore::callees).await
    }

    pub async fn find_references(&self, Refs(request): Refs) -> Result<Links> {
        self.walk_graph(request, cairn_explore::refs).await
    }

    async fn walk_graph(&self, request: Walk, find_links: fn(&Snapshot, SymbolId, u32) -> Links) -> Result<Links> {
        self.run_query(move |_, snapshot| Ok(find_links(snapshot, find(snapshot, &request.symbol)?, request.depth)))
            .await
    }

    pub async fn find_paths(&self, request: FindPaths) -> Result<Paths> {
        self.run_query(move |_, snapshot| {
            let from = request.from.map(|from| find(snapshot, &from)).transpose()?;
            Ok(cairn_explore::paths(snapshot, from, find(snapshot, &request.to)?))
        })
        .await
    }

    pub async fn find_impact(&self, request: FindImpact) -> Result<Impact> {
        let is_diff = matches!(request.subject, Subject::Diff);
        let query =
            move |_: &Self, snapshot: &Snapshot| Ok(cairn_explore::impact(snapshot, &request.subject, request.depth)?);
        // A mask would count as an uncommitted change, and this request contains nothing that could be a guess.
        if is_diff { self.run_raw_query(query).await } else { self.run_query(query).await }
    }

    pub async fn get_map(&self, request: GetMap) -> Result<Map> {
        self.run_query(move |_, snapshot| Ok(cairn_explore::map(snapshot, &request.path)?)).await
    }

    pub async fn show_symbol(&self, Show { symbol, detail }: Show) -> Result<SymbolLocation> {
        self.run_query(move |_, snapshot| Ok(cairn_explore::show(snapshot, find(snapshot, &symbol)?, detail))).await
    }

    /// Streams every resolved call to the client, and returns their count.
    pub async fn export_calls(&self, _: ExportCalls) -> Result<usize> {
        self.run_query(|Self { client, cancel, .. }, snapshot| {
            let mut call_count = 0;
            for files in snapshot.source_files().chunks(FILES_PER_BATCH).take_while(|_| !cancel.is_cancelled()) {
                snapshot.resolve(files);
                let calls: Vec<_> = files.iter().flat_map(|&file| cairn_explore::calls_in(snapshot, file)).collect();
                call_count += calls.len();
                client.send_calls(&Calls { calls });
            }
            if cancel.is_cancelled() { Err(Error::cancelled()) } else { Ok(call_count) }
        })
        .await
    }
}
