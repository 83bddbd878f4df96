"""The edits that Dream's agent may name. `prompts/update.v1.md` explains them to the model."""

from pydantic import BaseModel, Field

from brain_pipeline.models.loop import Step


class Describe(BaseModel):
    page: str
    title: str
    kind: str
    summary: str
    aliases: list[str] = Field(default_factory=list)


class Add(BaseModel):
    page: str
    section: str
    text: str
    cite: list[str]


class Revise(BaseModel):
    claims: list[str]
    page: str
    section: str
    text: str
    cite: list[str] = Field(default_factory=list)


class Supersede(BaseModel):
    claim: str
    text: str
    cite: list[str]


class AddHistory(BaseModel):
    page: str
    text: str
    cite: list[str]
    ended_by: str


class Drop(BaseModel):
    claim: str


class Link(BaseModel):
    page: str
    to: str


class Merge(BaseModel):
    page: str
    into: str


class Archive(BaseModel):
    page: str


Edit = Describe | Add | Revise | Supersede | AddHistory | Drop | Link | Merge | Archive

# The name of each list in a reply, in the order in which edits are applied: pages exist before they get claims, and
# get them before they are merged away.
LISTS: dict[type[Edit], str] = {
    Describe: "pages",
    Add: "add",
    AddHistory: "history",
    Supersede: "supersede",
    Revise: "revise",
    Drop: "drop",
    Link: "link",
    Merge: "merge",
    Archive: "archive",
}


# A list per operation, since providers differ in the unions that they accept in a schema.
class Edits(Step):
    pages: list[Describe] = Field(default_factory=list)
    add: list[Add] = Field(default_factory=list)
    revise: list[Revise] = Field(default_factory=list)
    supersede: list[Supersede] = Field(default_factory=list)
    history: list[AddHistory] = Field(default_factory=list)
    drop: list[str] = Field(default_factory=list)
    link: list[Link] = Field(default_factory=list)
    merge: list[Merge] = Field(default_factory=list)
    archive: list[str] = Field(default_factory=list)

    def listed(self) -> list[Edit]:
        return [
            *self.pages,
            *self.add,
            *self.revise,
            *self.supersede,
            *self.history,
            *(Drop(claim=claim) for claim in self.drop),
            *self.link,
            *self.merge,
            *(Archive(page=page) for page in self.archive),
        ]


def spelled(edit: Edit) -> str:
    return f"{LISTS[type(edit)]} {edit.model_dump_json()}"
