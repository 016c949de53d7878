//! Documents and viewports are entities. A viewport has a [`Pane`] and a [`Painter`], and while it
//! [`Shows`] a document, the parts of a view as well.

use bevy::asset::uuid::Uuid;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_egui::{EguiTextureHandle, EguiUserTextures};
use tracescape_common::job;
use tracescape_common::theme::Look;
use tracescape_formats::Opener;
use tracescape_scene::camera::Camera;
use tracescape_scene::document::Document;
use tracescape_scene::painter::{Painted, ScenePainter};
use tracescape_scene::projection::Screen;
use tracescape_scene::styled::Styled;
use tracescape_scene::view::{Revision, View, ViewMut};
use tracescape_shaders::Gpu;
use tracescape_ui::actions::Pane;
use tracescape_ui::insights::Insights;
use tracescape_ui::panels::Panels;

use super::parts::{Global, Part};
use super::view_parts::{ViewBundle, ViewParts};

/// That of the first pane's picture. The others follow it.
const PICTURE_ID: u128 = 0x6f0b6a52_6c2e_4d0b_9d57_2f4f4f0a7c11;

#[derive(Component, Clone, Copy)]
pub struct Shows(pub Entity);

/// It outlasts the documents that it paints, for its pipelines take long to make.
#[derive(Component)]
pub struct Painter {
    pub scene: ScenePainter,
    pub image: Handle<Image>,
    pub texture: egui::TextureId,
}

#[derive(Component, Default)]
pub struct Picture {
    /// None before the first, and after a failure.
    pub painted: Option<Painted>,
    /// Nothing moves, and no tile is missing.
    pub is_final: bool,

    /// With the edition of the fonts.
    pub painted_for: Option<(Camera, Screen, Look, Revision, usize)>,
}

/// How many of the trace's faults the user has been told of.
#[derive(Component, Default)]
pub struct ToldFaults(pub usize);

type DocumentBundle = (Part<Document>, Part<Insights>, Part<Panels>, ToldFaults);

/// What a viewport shows, apart from the viewport.
pub struct Content {
    pub document: Entity,
    pub styled: Styled,
    pub view: View,
}

impl Content {
    pub fn spawn(world: &mut World, document: Document, styled: Styled, view: View) -> Self {
        let bundle: DocumentBundle = (Part(document), default(), default(), default());
        Self { document: world.spawn(bundle).id(), styled, view }
    }

    pub fn discard(self, world: &mut World) {
        release(world, self.document, (self.styled, self.view));
    }
}

/// Frees `along`, and the document too unless a viewport shows it.
pub fn release(world: &mut World, document: Entity, along: impl Send + 'static) {
    let is_shown = world.query::<&Shows>().iter(world).any(|shows| shows.0 == document);
    let mut entity = world.entity_mut(document);
    job::discard((along, (!is_shown).then(|| (entity.take::<DocumentBundle>(), entity.despawn()))));
}

/// It is spawned if there is none.
pub fn viewport(world: &mut World, pane: Pane) -> Entity {
    find_viewport(world, pane).unwrap_or_else(|| {
        let memory = world.resource::<Global<Opener>>().gpu_memory();
        let scene = ScenePainter::new(world.resource::<Global<Gpu>>(), memory);
        let image = Handle::<Image>::from(Uuid::from_u128(PICTURE_ID + pane as u128));
        let texture = world.resource_mut::<EguiUserTextures>().add_image(EguiTextureHandle::Weak(image.id()));
        world.spawn((Part(pane), Painter { scene, image, texture })).id()
    })
}

fn find_viewport(world: &mut World, pane: Pane) -> Option<Entity> {
    let mut viewports = world.query::<(Entity, &Part<Pane>)>();
    viewports.iter(world).find(|(_, own)| own.0 == pane).map(|(entity, _)| entity)
}

pub fn take(world: &mut World, pane: Pane) -> Option<Content> {
    let viewport = find_viewport(world, pane)?;
    let mut viewport = world.entity_mut(viewport);
    viewport.get_mut::<Painter>()?.scene.forget_document();
    let (Shows(document), Part(styled), view, _) =
        viewport.take::<(Shows, Part<Styled>, ViewBundle, Picture)>()?;
    Some(Content { document, styled, view: view.into() })
}

/// In place of what the pane showed, which is discarded.
pub fn show(world: &mut World, pane: Pane, Content { document, styled, view }: Content) {
    let (old, viewport) = (take(world, pane), viewport(world, pane));
    let parts = (Shows(document), Part(styled), ViewBundle::from(view), Picture::default());
    world.entity_mut(viewport).insert(parts);
    old.into_iter().for_each(|old| old.discard(world));
    world.write_message(bevy::window::RequestRedraw);
}

/// Only the first pane's viewport stays, for the next trace.
pub fn close(world: &mut World, pane: Pane) {
    take(world, pane).into_iter().for_each(|content| content.discard(world));
    if let Some(viewport) = find_viewport(world, pane).filter(|_| pane != Pane::First) {
        world.despawn(viewport);
    }
}

pub fn document_in(world: &mut World, pane: Pane) -> Option<&Document> {
    let viewport = find_viewport(world, pane)?;
    Some(&world.get::<Part<Document>>(world.get::<Shows>(viewport)?.0)?.0)
}

type ViewportParts = (
    &'static Part<Pane>,
    &'static Shows,
    ViewParts,
    &'static mut Part<Styled>,
    &'static mut Picture,
    &'static mut Painter,
);

/// The viewports that show something, each with its document.
#[derive(SystemParam)]
pub struct Runs<'w, 's> {
    viewports: Query<'w, 's, ViewportParts>,
    documents: Query<'w, 's, (&'static mut Part<Document>, &'static mut Part<Insights>)>,
}

pub struct RunMut<'a> {
    pub pane: Pane,
    /// The document's.
    pub entity: Entity,
    pub document: &'a mut Document,
    pub insights: &'a mut Insights,
    pub view: ViewMut<'a>,
    pub styled: &'a mut Styled,
    pub picture: &'a mut Picture,
    pub painter: &'a mut ScenePainter,
}

/// One of two runs that are borrowed at once.
pub struct Side<'a> {
    pub document: &'a Document,
    pub view: ViewMut<'a>,
    pub painted: Option<&'a Painted>,
}

impl Runs<'_, '_> {
    pub fn panes(&self) -> Vec<Pane> {
        self.viewports.iter().map(|(pane, ..)| pane.0).collect()
    }

    pub fn get(&mut self, pane: Pane) -> Option<RunMut<'_>> {
        let (_, &Shows(entity), view, styled, picture, painter) =
            self.viewports.iter_mut().find(|(own, ..)| own.0 == pane)?;
        let (document, insights) = self.documents.get_mut(entity).ok()?;
        Some(RunMut {
            pane,
            entity,
            document: &mut document.into_inner().0,
            insights: &mut insights.into_inner().0,
            view: view.edit(),
            styled: &mut styled.into_inner().0,
            picture: picture.into_inner(),
            painter: &mut painter.into_inner().scene,
        })
    }

    pub fn for_each(&mut self, mut visit: impl FnMut(RunMut)) {
        for pane in self.panes() {
            self.get(pane).into_iter().for_each(&mut visit);
        }
    }

    pub fn both(&mut self, panes: [Pane; 2]) -> [Option<Side<'_>>; 2] {
        let mut sides = [None, None];
        for (pane, shows, view, _, picture, _) in &mut self.viewports {
            if let Some((nth, (document, _))) =
                panes.iter().position(|&own| own == pane.0).zip(self.documents.get(shows.0).ok())
            {
                let painted = picture.into_inner().painted.as_ref();
                sides[nth] = Some(Side { document, view: view.edit(), painted });
            }
        }
        sides
    }
}
