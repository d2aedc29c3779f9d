import QtQuick
import QtQuick3D

Item {
    id: root
    width: 640; height: 480
    property real t: 0

    View3D {
        anchors.fill: parent
        environment: SceneEnvironment {
            clearColor: "#335"; backgroundMode: SceneEnvironment.Color
            aoEnabled: true; aoStrength: 60; aoDistance: 20
        }
        PerspectiveCamera { z: 520 }
        DirectionalLight { eulerRotation.x: -30; castsShadow: true; shadowFactor: 60 }
        PointLight { position: Qt.vector3d(-200, 100, 300); brightness: 4 }
        SpotLight { position: Qt.vector3d(100, 0, 400); brightness: 6; coneAngle: 60 }
        Model {
            source: "#Rectangle"; z: -120; scale: Qt.vector3d(10, 8, 1)
            materials: PrincipledMaterial { baseColor: "gray"; roughness: .7 }
        }
        Repeater3D {
            model: 12
            Model {
                source: index % 2 ? "#Sphere" : "#Cube"
                x: index % 4 * 160 - 240; y: Math.floor(index / 4) * 160 - 160
                eulerRotation: Qt.vector3d(root.t * 5, root.t * 3, 0)
                materials: PrincipledMaterial {
                    baseColor: Qt.rgba(.2 + index / 16, .5, .3, 1); roughness: .2 + index / 20; metalness: .3
                }
            }
        }
    }
    Text { text: "frame " + root.t; color: "white"; font.pixelSize: 24 }
}
